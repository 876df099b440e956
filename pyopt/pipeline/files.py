"""Writing the results of a run. A regular file is always wholly old or wholly new."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Mapping

from pyopt.diagnostics import Location, PyoptError

# These name a file that someone has open, so it must not be swapped for another.
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


def write_files(files: Mapping[str, bytes], as_read: Mapping[str, bytes] | None = None) -> None:
    """Write each file; "-" is stdout. No file is replaced until the data of all is on the disk.

    `as_read` has what some of the files held when they were read. If one of those has been edited
    since, that is an error, and nothing is replaced.
    """
    staged: dict[str, str] = {}
    streams: list[str] = []
    path = ""
    try:
        for path, data in files.items():
            old = _status(path)
            if _is_stream(path, old):
                streams.append(path)
                continue
            # Renaming asks only the folder for permission, so the file itself is asked here.
            if old is not None and not os.access(path, os.W_OK):
                raise ValueError("it is write-protected")
            if old is None or old.st_size != len(data) or not _holds(path, data):
                staged[path] = _temporary_name(path)
                _stage(staged[path], data, old)
        for path, data in (as_read or {}).items():
            if path in staged and not _holds(path, data):
                raise ValueError("it was edited while pyopt ran")
        for path in streams:
            _write_stream(path, files[path])
        for path, temporary in staged.items():
            os.replace(temporary, os.path.realpath(path))
    except BaseException as error:
        for temporary in filter(os.path.lexists, staged.values()):
            os.unlink(temporary)
        if isinstance(error, OSError | ValueError) and not isinstance(error, BrokenPipeError):
            name = "<stdout>" if path == "-" else path
            raise file_error("cannot write this file", error, name) from None
        raise


def file_error(what: str, error: Exception, path: str) -> PyoptError:
    return PyoptError(f"{what}: {getattr(error, 'strerror', None) or error}", Location(path))


def _status(path: str) -> os.stat_result | None:
    try:
        return None if path == "-" else os.stat(path)
    except FileNotFoundError:
        if path.endswith(os.sep) or not path:
            raise
        return None


def _is_stream(path: str, status: os.stat_result | None) -> bool:
    is_special = status is not None and not stat.S_ISREG(status.st_mode)
    return is_special or path == "-" or path.startswith(_DESCRIPTORS)


def _write_stream(path: str, data: bytes) -> None:
    if path != "-":
        with open(path, "ab") as file:
            file.write(data)
        return
    if sys.stdout is None:
        raise ValueError("it is closed")
    sys.stdout.flush()
    rest = memoryview(data)
    while rest:
        rest = rest[sys.stdout.buffer.write(rest) or 0 :]
    sys.stdout.buffer.flush()


def _holds(path: str, data: bytes) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read() == data
    except OSError:
        return False


def _temporary_name(path: str) -> str:
    # The name ends in neither .ll nor .ir, so what a killed run leaves is never taken for input.
    folder = os.path.dirname(os.path.realpath(path))
    return os.path.join(folder, f".pyopt-{os.urandom(6).hex()}.tmp")


def _stage(temporary: str, data: bytes, old: os.stat_result | None) -> None:
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    with open(os.open(temporary, flags, 0o666 if old is None else 0o600), "wb") as file:
        file.write(data)
    if old is not None:
        _copy_owner(temporary, old)
        os.chmod(temporary, stat.S_IMODE(old.st_mode))


def _copy_owner(path: str, old: os.stat_result) -> None:
    if hasattr(os, "chown"):
        try:
            os.chown(path, old.st_uid, old.st_gid)
        except OSError:
            return  # Only root may give a file away.
