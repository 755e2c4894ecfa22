"""What each `climlens` command does. Only the one that is run is imported."""
