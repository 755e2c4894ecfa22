"""The public analyses, each `(settings, files) -> Dataset`."""
