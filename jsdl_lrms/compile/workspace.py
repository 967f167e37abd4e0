"""A submission's fresh directory, and the files that it starts with."""

import hashlib
import io
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from ..cached import cached
from ..model.errors import refusal

Content = bytes | os.PathLike[str]

_PIECE = 2**21
_LONGEST_PART, _LONGEST_NAME = 255, 1024


def workspace_in(folder: str) -> str:
    """`folder` is the submission's, so cleaning takes the directory with it."""
    return f"{folder}/work"


@dataclass(frozen=True)
class Workspace:
    files: Mapping[str, Content]

    def __post_init__(self) -> None:
        for name, content in self.files.items():
            if not isinstance(content, bytes | os.PathLike):
                raise TypeError(f"a file is given as bytes or a Path, not as {type(content).__name__}")
            if clash := next((each for each in checked_name(name).parents if str(each) in self.files), None):
                raise refusal(f"{str(clash)!r} is both a file and the folder of {name!r}", "rename one")

    @cached
    def digest(self) -> str:
        sums = []
        for name in sorted(self.files):
            with _opened(self.files[name]) as file:
                sums.append((name, hashlib.file_digest(file, "sha256").hexdigest()))
        return json.dumps(sums)

    def pieces(self, name: str) -> Iterator[bytes]:
        with _opened(self.files[name]) as file:
            yield from iter(partial(file.read, _PIECE), b"")

    def is_program(self, name: str) -> bool:
        content = self.files[name]
        return not isinstance(content, bytes) and os.access(content, os.X_OK)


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
def _opened(content: Content) -> Iterator[io.BytesIO | io.BufferedReader]:
    if not (isinstance(content, bytes) or os.path.isfile(content)):  # noqa: PTH113 (Path.is_file can raise)
        raise refusal(
            f"cannot upload {os.fspath(content)}: there is no such file", "name each file by itself"
        )
    try:
        with io.BytesIO(content) if isinstance(content, bytes) else Path(content).open("rb") as file:
            yield file
    except OSError as error:
        raise refusal(f"cannot upload {content!s}: {error.strerror}") from None
