"""Atomic writes that hold on NFS and Lustre, where locks cannot be relied on."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from .model.errors import Unreachable

_MANY, _THREADS = 64, 16


@contextmanager
def reaching(what: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unreachable(f"cannot use {error.filename or what}: {error.strerror}") from error


def make_private(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
    except FileNotFoundError:
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def read(path: Path | str) -> bytes | None:
    # A wait looks for thousands of files that are not there, so that case is kept cheap.
    try:
        with FileIO(path) as file:
            return file.readall()
    except FileNotFoundError:
        return None
    except OSError:
        with reaching(path):
            raise


def size(path: Path) -> int | None:
    """None for a file that is not there. The file is opened, so that NFS asks its server."""
    try:
        with FileIO(path) as file:
            return os.fstat(file.fileno()).st_size
    except FileNotFoundError:
        return None
    except OSError:
        with reaching(path):
            raise


def forget_absence(path: Path) -> None:
    """Makes a file system that remembers missing files look for this one again."""
    with suppress(OSError):
        # NFS does when the folder is opened, and others when the name is to be made. A folder cannot be
        # linked, so nothing is made.
        os.close(os.open(path.parent, os.O_RDONLY))
        os.link(path.parent, path)


def replace(path: Path, data: bytes | Iterable[bytes], mode: int = 0o600) -> None:
    with reaching(path):
        draft = _write_draft(path, data, mode)
        try:
            os.replace(draft, path)  # noqa: PTH105
        except BaseException:
            draft.unlink(missing_ok=True)
            raise


def append(path: Path, data: bytes) -> None:
    """Adds to a file in one write. On NFS, only the processes of one machine may share such a file."""
    with reaching(path):
        _write(path, os.O_APPEND, 0o600, [data])


def listed(folder: Path) -> list[Path]:
    """What is in a folder. One that is absent is empty."""
    with reaching(folder):
        return list(folder.iterdir()) if folder.exists() else []


def unlink(*paths: Path) -> None:
    for path in paths:
        with reaching(path):
            path.unlink(missing_ok=True)


def create(path: Path, data: bytes) -> bool:
    """Writes a file unless it exists. Of callers that race, exactly one is told True."""
    with reaching(path):
        draft = _write_draft(path, data)
        try:
            return link(draft, path)
        finally:
            draft.unlink(missing_ok=True)


def link(source: Path, path: Path) -> bool:
    """Gives a file another name, unless that is taken."""
    try:
        os.link(source, path)
    except FileExistsError:
        # NFS can report a link that it made as one that was there before.
        return os.path.lexists(path) and path.samefile(source)
    return True


def flush(*paths: Path) -> None:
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
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            with os.scandir(descriptor) as listing:
                entries = list(listing)
            if len(entries) > _MANY:
                _remove_side_by_side(entries, descriptor)
        finally:
            os.close(descriptor)
        try:
            shutil.rmtree(folder)
        except FileNotFoundError:
            # A file system may list a file that it still remembers as missing.
            for parent, folders, names in os.walk(folder):
                for name in (*folders, *names):
                    forget_absence(Path(parent, name))
            if folder.exists():
                shutil.rmtree(folder)


def _remove_side_by_side(entries: list[os.DirEntry[str]], folder: int) -> None:
    """Most of a removal is waiting for the disk, or for a file server."""
    from concurrent.futures import ThreadPoolExecutor

    def remove_all(share: list[os.DirEntry[str]]) -> None:
        for entry in share:
            (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.name, dir_fd=folder)

    with ThreadPoolExecutor(_THREADS) as threads:
        list(threads.map(remove_all, [entries[first::_THREADS] for first in range(_THREADS)]))


def _write_draft(path: Path, data: bytes | Iterable[bytes], mode: int = 0o600) -> Path:
    """Returns a whole file beside `path`, for the caller to rename or to remove."""
    draft = path.with_name(f".draft-{os.urandom(8).hex()}")
    try:
        _write(draft, os.O_EXCL, mode, [data] if isinstance(data, bytes) else data)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    return draft


def _write(path: Path, flags: int, mode: int, pieces: Iterable[bytes]) -> None:
    """Makes the folder only when it is missed, since each look at it is a call to a file server."""
    flags |= os.O_WRONLY | os.O_CREAT
    try:
        descriptor = os.open(path, flags, mode)
    except FileNotFoundError:
        make_private(path.parent)
        descriptor = os.open(path, flags, mode)
    try:
        for piece in pieces:
            while piece:
                piece = piece[os.write(descriptor, piece) :]
    finally:
        os.close(descriptor)
