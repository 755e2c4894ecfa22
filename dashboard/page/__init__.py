"""The page: one visitor's state, the runner behind it, and the HTML that shows it."""
