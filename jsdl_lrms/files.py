"""Atomic writes that hold on NFS and Lustre, where locks cannot be relied on."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from io import FileIO
from pathlib import Path

from .model.errors import Unreachable

AnyPath = Path | str
_MANY, _THREADS = 64, 16


class reaching:
    """Turns an `OSError` in its block into `Unreachable`."""

    def __init__(self, what: object) -> None:
        self._what = what

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, OSError):
            raise Unreachable(f"cannot use {error.filename or self._what}: {error.strerror}") from error


def make_private(folder: AnyPath) -> None:
    with suppress(FileExistsError):
        try:
            os.mkdir(folder, 0o700)
        except FileNotFoundError:
            make_private(Path(folder).parent)
            os.mkdir(folder, 0o700)


def read(path: AnyPath) -> bytes | None:
    # A wait looks for thousands of files that are not there, so that case is kept cheap.
    try:
        with FileIO(path) as file:
            return file.readall()
    except FileNotFoundError:
        return None
    except OSError:
        with reaching(path):
            raise


def size(path: AnyPath) -> int | None:
    """None for a file that is not there. The file is opened, so that NFS asks its server."""
    with reaching(path):
        try:
            descriptor = os.open(path, os.O_RDONLY)
        except FileNotFoundError:
            return None
        try:
            return os.fstat(descriptor).st_size
        finally:
            os.close(descriptor)


def forget_absence(path: AnyPath) -> None:
    """Makes a file system that remembers missing files look for this one again."""
    with suppress(OSError):
        # NFS does when the folder is opened, and others when the name is to be made. A folder cannot be
        # linked, so nothing is made.
        os.close(os.open(folder := os.path.dirname(path), os.O_RDONLY))
        os.link(folder, path)


def replace(path: AnyPath, data: bytes | Iterable[bytes], mode: int = 0o600) -> None:
    with reaching(path):
        draft = _write_draft(path, data, mode)
        try:
            os.replace(draft, path)
        except BaseException:
            unlink(draft)
            raise


def append(path: AnyPath, data: bytes) -> None:
    """Adds to a file in one write. On NFS, only the processes of one machine may share such a file."""
    with reaching(path):
        _write(path, os.O_APPEND, 0o600, [data])


def listed(folder: Path) -> list[Path]:
    """What is in a folder. One that is absent is empty."""
    with reaching(folder):
        return list(folder.iterdir()) if folder.exists() else []


def unlink(*paths: AnyPath) -> None:
    for path in paths:
        with reaching(path), suppress(FileNotFoundError):
            os.unlink(path)


def create(path: AnyPath, data: bytes) -> bool:
    """Writes a file unless it exists. Of callers that race, exactly one is told True."""
    with reaching(path):
        draft = _write_draft(path, data)
        try:
            return link(draft, path)
        finally:
            unlink(draft)


def link(source: AnyPath, path: AnyPath) -> bool:
    """Gives a file another name, unless that is taken."""
    try:
        os.link(source, path)
    except FileExistsError:
        # NFS can report a link that it made as one that was there before.
        with suppress(FileNotFoundError):
            return os.path.samefile(path, source)
        return False
    return True


def flush(*paths: AnyPath) -> None:
    """Returns once these files, and the lists of these folders, are on the disk."""
    for path in paths:
        with reaching(path):
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def remove(folder: Path) -> None:
    """Removes a folder and all in it, following no link. One that is absent is no error."""
    with reaching(folder):
        if not folder.exists():
            return
        # Another caller may be removing it too, so errors count only if something is left.
        with suppress(OSError):
            _remove_side_by_side(folder)
        shutil.rmtree(folder, ignore_errors=True)
        if folder.exists():
            # A file system may list a file that it still remembers as missing.
            for parent, folders, names in os.walk(folder):
                for name in (*folders, *names):
                    forget_absence(Path(parent, name))
            shutil.rmtree(folder)


def _remove_side_by_side(folder: Path) -> None:
    """Empties a folder if it is wide. Most of a removal is waiting for the disk, or for a file server."""

    def remove_all(share: list[os.DirEntry[str]]) -> None:
        for entry in share:
            remove_one = shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink
            with suppress(FileNotFoundError):
                remove_one(entry.name, dir_fd=descriptor)

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        with os.scandir(descriptor) as listing:
            entries = list(listing)
        if len(entries) > _MANY:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(_THREADS) as threads:
                list(threads.map(remove_all, [entries[first::_THREADS] for first in range(_THREADS)]))
    finally:
        os.close(descriptor)


def _write_draft(path: AnyPath, data: bytes | Iterable[bytes], mode: int = 0o600) -> str:
    """Returns a whole file beside `path`, for the caller to rename or to remove."""
    folder, slash, _ = os.fspath(path).rpartition("/")
    draft = f"{folder}{slash}.draft-{os.urandom(8).hex()}"
    try:
        _write(draft, os.O_EXCL, mode, [data] if isinstance(data, bytes) else data)
    except BaseException:
        unlink(draft)
        raise
    return draft


def _write(path: AnyPath, flags: int, mode: int, pieces: Iterable[bytes]) -> None:
    """Makes the folder only when it is missed, since each look at it is a call to a file server."""
    flags |= os.O_WRONLY | os.O_CREAT
    try:
        descriptor = os.open(path, flags, mode)
    except FileNotFoundError:
        make_private(os.fspath(path).rpartition("/")[0])
        descriptor = os.open(path, flags, mode)
    try:
        for piece in pieces:
            while piece:
                piece = piece[os.write(descriptor, piece) :]
    finally:
        os.close(descriptor)
