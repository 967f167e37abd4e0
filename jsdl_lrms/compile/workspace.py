"""A submission's fresh directory, and the files that it starts with."""

import hashlib
import io
import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ..cached import cached
from ..model.errors import refusal
from ..transports.base import PIECE_SIZE

Content = bytes | os.PathLike[str] | IO[bytes]

_LONGEST_PART, _LONGEST_NAME = 255, 1024


def workspace_in(folder: str) -> str:
    """`folder` is the submission's, so cleaning takes the directory with it."""
    return f"{folder}/work"


def rereadable(files: Mapping[str, Any]) -> dict[str, Content]:
    """Returns the files with each stream copied aside, since a file is read more than once."""
    for content in files.values():
        is_open_file = hasattr(content, "seekable") and isinstance(content.read(0), bytes)
        if not (isinstance(content, bytes | os.PathLike) or is_open_file):
            kind = type(content).__name__
            raise TypeError(f"a file is given as bytes or a Path, or opened with 'rb', not as {kind}")
    streams = {id(each): each for each in files.values() if hasattr(each, "seekable") and not each.seekable()}
    copies = {key: _copied(stream) for key, stream in streams.items()}
    return {name: copies.get(id(content), content) for name, content in files.items()}


@dataclass(frozen=True)
class Workspace:
    # As `rereadable` returns them.
    files: Mapping[str, Content]

    def __post_init__(self) -> None:
        for name in self.files:
            if clash := next((each for each in checked_name(name).parents if str(each) in self.files), None):
                raise refusal(f"{str(clash)!r} is both a file and the folder of {name!r}", "rename one")

    @cached
    def digest(self) -> str:
        sums = []
        for name in sorted(self.files):
            digest = hashlib.sha256()
            for piece in self.pieces(name):
                digest.update(piece)
            sums.append((name, digest.hexdigest()))
        return json.dumps(sums)

    def pieces(self, name: str) -> Iterator[bytes]:
        with _opened(self.files[name]) as file:
            yield from iter(partial(file.read, PIECE_SIZE), b"")

    def is_program(self, name: str) -> bool:
        content = self.files[name]
        return isinstance(content, os.PathLike) and os.access(content, os.X_OK)


def checked_name(name: str) -> PurePosixPath:
    """Returns a name inside the directory as a path, and refuses any other."""
    if not isinstance(name, str):
        raise TypeError(f"a file's name is a str, not {type(name).__name__}")
    try:
        parts = os.fsencode(name).split(b"/")
    except UnicodeEncodeError:
        parts = [b""]
    if "\0" in name or {b"", b".", b".."} & set(parts):
        raise refusal(f"{name!r} is not a name inside the job's directory", "write one like inputs/mesh.dat")
    if max(map(len, parts)) > _LONGEST_PART or sum(map(len, parts)) + len(parts) > _LONGEST_NAME:
        cause = f"the name {name[:40]!r}... is too long"
        raise refusal(cause, f"it may have {_LONGEST_NAME:,} bytes, and each part {_LONGEST_PART}")
    return PurePosixPath(name)


@contextmanager
def _opened(content: Content) -> Iterator[IO[bytes]]:
    if isinstance(content, os.PathLike) and not os.path.isfile(content):  # noqa: PTH113 (Path.is_file can raise)
        raise refusal(
            f"cannot upload {os.fspath(content)}: there is no such file", "name each file by itself"
        )
    try:
        if isinstance(content, bytes | os.PathLike):
            with io.BytesIO(content) if isinstance(content, bytes) else Path(content).open("rb") as file:
                yield file
            return
        # The caller's file is read from where it stands, and is left there.
        start = content.tell()
        try:
            yield content
        finally:
            content.seek(start)
    except OSError as error:
        raise refusal(f"cannot upload {content!s}: {error.strerror}") from None


def _copied(stream: IO[bytes]) -> IO[bytes]:
    """The copy lasts as long as anything refers to it."""
    try:
        with tempfile.TemporaryFile() as file:
            shutil.copyfileobj(stream, file)
            file.seek(0)
            descriptor = os.dup(file.fileno())
    except OSError as error:
        raise refusal(f"cannot upload a stream: {error}") from None
    copy = open(descriptor, "rb", closefd=False)  # noqa: SIM115
    weakref.finalize(copy, os.close, descriptor)
    return copy
