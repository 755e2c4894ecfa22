"""The public functions of the study, each `(settings, files) -> Dataset`."""
