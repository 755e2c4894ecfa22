"""Settings saved as JSON, which the page and the command line both load."""

import json
from typing import Any

from core.errors import InputError
from core.files import File
from core.results import FORMAT_VERSION, settings_record
from core.settings import Settings

MAX_BYTES = 1_000_000


def write_settings(study: str, settings: Settings) -> bytes:
    """All settings are written, so that the file means the same if a default changes."""
    return json.dumps(settings_record(study, settings), indent=2).encode() + b"\n"


def read_settings(file: File) -> tuple[str, dict[str, Any]]:
    """The study's name, and its settings as yet unchecked."""
    if file.size > MAX_BYTES:
        raise InputError(f"{file.name} is too large to be a settings file.")
    try:
        record = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is not valid JSON: {error}.") from None
    match record:
        case {"format": int(version) | float(version), "study": str(study), "settings": dict(values)}:
            if version > FORMAT_VERSION:
                raise InputError(f"{file.name} was saved by a newer ClimLens (format {version}). Upgrade to load it.")
            return study, values
    raise InputError(f"{file.name} is not a ClimLens settings file: it needs the keys format, study and settings.")
