"""A folder a study: its controls and its views."""
