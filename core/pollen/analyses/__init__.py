"""The public functions of the pollen study."""
