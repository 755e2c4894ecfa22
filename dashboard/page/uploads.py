"""A visitor's uploads. They arrive in pieces, and live in memory alone."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any

from core.data.limits import MAX_UPLOAD_BYTES, MAX_VISITOR_BYTES
from core.errors import InputError
from core.files import File

MAX_FILES = 500


@dataclass
class Receiver:
    """Joins the pieces of one file at a time."""

    pieces: list[bytes] = field(default_factory=list)

    def receive(self, piece: Mapping[str, Any], held: list[File]) -> File | None:
        """The file, once it is whole. `held` is all that the visitor has uploaded so far."""
        name, size, offset = PureWindowsPath(str(piece["name"])).name[-200:], int(piece["size"]), int(piece["offset"])
        earlier, self.pieces = self.pieces if offset else [], []
        if size > MAX_UPLOAD_BYTES:
            raise InputError(f"{name} is over the limit of {MAX_UPLOAD_BYTES / 1e6:.0f} MB. The command line has none.")
        if size + sum(file.size for file in held) > MAX_VISITOR_BYTES or len(held) >= MAX_FILES:
            limit = f"{MAX_VISITOR_BYTES / 1e6:.0f} MB or {MAX_FILES} files"
            raise InputError(f"{name} would take your uploads past {limit}. The command line has no such limit.")
        content = base64.b64decode(piece["content"])
        if offset != sum(map(len, earlier)) or offset + len(content) > size:
            raise InputError(f"{name} did not arrive whole. Upload it again.")
        if offset + len(content) == size:
            return File(name, b"".join([*earlier, content]))
        self.pieces = [*earlier, content]
        return None
