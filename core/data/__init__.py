"""The catalogue and its downloads, the built-in data, readers for users' files, and writers for results."""
