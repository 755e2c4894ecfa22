"""Errors whose message is written for the user. They never hold a path of the server."""


class ClimLensError(ValueError):
    """Something that the user can put right."""


class SettingError(ClimLensError):
    """A setting that cannot work. The message starts with its name."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(name, problem)
        self.name = name
        self.problem = problem

    def __str__(self) -> str:
        return f"Setting '{self.name}': {self.problem}"


class InputError(ClimLensError):
    """A user's file that cannot be read, or cannot serve its purpose."""


class MissingData(ClimLensError):
    """A catalogue data set that is neither on disk nor downloadable."""
