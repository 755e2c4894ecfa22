"""The user's own table."""

from typing import Any

from core.errors import InputError
from core.files import Files


def joined_table(files: Files) -> Any:
    raise InputError("Tables cannot be read yet.")
