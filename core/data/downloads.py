"""Getting catalogue data onto the disk, whole or not at all.

pooch would only replace the check of a hash and the renaming. Its downloader has no shared connection, Retry-After or
cancelling, so `transfer` would still be needed, and it logs each address, which for a mirror may hold a password.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from core.data.catalogue import CatalogueEntry, PinnedFile, catalogue
from core.errors import MissingData
from core.paths import download_folder, replace_file
from core.runtime.jobs import progress
from core.runtime.provenance import Source, record


def fetch(name: str) -> dict[str, Path]:
    """A data set's files by file name, downloaded if need be. Each has been checked against its hash."""
    return fetch_data_set(catalogue()[name])


def fetch_data_set(data_set: CatalogueEntry) -> dict[str, Path]:
    folder = download_folder()
    if wanted := [file for file in data_set.files if not _is_intact(folder, file)]:
        try:
            _download_all(data_set, wanted, folder)
        except MissingData as reason:
            record(Source("missing", data_set.source.title))
            state = "damaged" if (folder / wanted[0].path).exists() else "not on disk"
            raise MissingData(
                f"The data set '{data_set.source.title}' is {state}, and {reason}. "
                f"To get it, run `climlens data fetch {data_set.study}`."
            ) from None
    record(data_set.source)
    return {Path(file.path).name: folder / file.path for file in data_set.files}


def is_offline() -> bool:
    return os.environ.get("CLIMLENS_OFFLINE", "0") not in ("", "0")


def _is_intact(folder: Path, file: PinnedFile) -> bool:
    try:
        return hashlib.sha256((folder / file.path).read_bytes()).hexdigest() == file.sha256
    except OSError:
        return False


def _download_all(data_set: CatalogueEntry, wanted: list[PinnedFile], folder: Path) -> None:
    if is_offline():
        raise MissingData("downloads are turned off (CLIMLENS_OFFLINE)")
    message = f"Downloading {data_set.source.title} ({data_set.megabytes:.1f} MB)"
    # The lock lies outside the folder, which people copy to other machines.
    lock_name = hashlib.sha256(str(folder.resolve() / data_set.name).encode()).hexdigest()[:20]
    lock = FileLock(Path(tempfile.gettempdir()) / f"climlens-{lock_name}.lock", timeout=0.2)
    try:
        while not lock.is_locked:
            progress(message)
            with suppress(Timeout):
                lock.acquire()
        for index, file in enumerate(wanted):
            report = partial(progress, message, index / len(wanted))
            report()
            if not _is_intact(folder, file):  # another process may have fetched it meanwhile
                content = _download(file, report)
                (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
                replace_file(folder / file.path, content)
    except OSError as error:
        raise MissingData(f"the download folder cannot be written ({error.strerror})") from None
    finally:
        lock.release()


def _download(file: PinnedFile, report: Callable[[], None]) -> bytes:
    from core.data.transfer import TransferError, download  # slow to import, and rarely needed

    mirror = os.environ.get("CLIMLENS_MIRROR", "").rstrip("/")
    servers = {"the mirror (CLIMLENS_MIRROR)": f"{mirror}/{file.path}"} if mirror else {}
    failures = []
    for server, url in (servers | {"its server": file.url}).items():
        try:
            content = download(url, file.bytes, report)
        except TransferError as error:
            failures.append(f"{server} {error}")
            continue
        if hashlib.sha256(content).hexdigest() == file.sha256:
            return content
        failures.append(f"what {server} sent does not match the expected hash")
    raise MissingData(", and ".join(failures))
