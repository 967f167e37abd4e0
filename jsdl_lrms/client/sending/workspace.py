"""A submission's fresh directory: the files that it starts with, and those that its jobs leave there."""

import base64
import hashlib
import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, product
from pathlib import Path, PurePosixPath

from ...model.errors import Unreachable, refusal
from ...transports.base import Transport
from ..remembering import remembered

Content = bytes | os.PathLike[str]
# Each piece is one request, which must fit in memory and in the time-out.
_PIECE, _TIMEOUT = 2**21, 300
_LONGEST_PART, _LONGEST_NAME = 255, 1024
_ABSENT, _MAX_AT_ONCE = 66, 250
_JOIN = (
    """umask 077; mkdir -p -- "${2%/*}" && cat -- "$1"/[0-9]* >"$2" && chmod "$3" -- "$2" && rm -r -- "$1" """
)
# Once the shell is in a folder, no link that is made later can lead it elsewhere.
_ENTER = f"""
cd -P -- "$1" 2>/dev/null || exit {_ABSENT}
inside=$PWD/$2
cd -P -- "./$2" 2>/dev/null && [[ $PWD == "$inside" ]] || exit {_ABSENT}
set -o pipefail
"""
_LIST = _ENTER + r"find . -ignore_readdir_race -type f -printf '%s %P\0' | base64"
_READ = f"""{_ENTER}
[[ -f $3 && ! -L $3 ]] || exit {_ABSENT}
dd if="$3" skip="$4" count={_PIECE} bs=65536 iflag=nofollow,nonblock,skip_bytes,count_bytes status=none |
    base64
"""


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
            if clash := next((each for each in _checked(name).parents if str(each) in self.files), None):
                raise refusal(f"{str(clash)!r} is both a file and the folder of {name!r}", "rename one")

    @remembered
    def digest(self) -> str:
        sums = []
        for name in sorted(self.files):
            with _opened(self.files[name]) as file:
                sums.append((name, hashlib.file_digest(file, "sha256").hexdigest()))
        return json.dumps(sums)

    def furnish(self, transport: Transport, folders: Sequence[str]) -> None:
        """Makes one in each folder."""
        for start in () if self.files else range(0, len(folders), _MAX_AT_ONCE):
            directories = map(workspace_in, folders[start : start + _MAX_AT_ONCE])
            _bash(transport, 'umask 077; mkdir -p -- "$@"', *directories)
        for folder, (name, content) in product(folders, self.files.items()):
            _upload(transport, content, f"{workspace_in(folder)}/{name}", f"{folder}/pieces")


def list_files(transport: Transport, folder: str) -> dict[str, int]:
    if (listing := _bash(transport, _LIST, folder, "work")) is None:
        raise refusal("the submission has no directory of its own", "submit it with files={}")
    entries = (os.fsdecode(each).partition(" ") for each in listing.split(b"\0")[:-1])
    return dict(sorted((name, int(size)) for size, _, name in entries))


def read_file(transport: Transport, folder: str, name: str) -> Iterator[bytes]:
    """Refuses at once, and not when it is first asked for a piece."""
    path = PurePosixPath(workspace_in("."), _checked(name))

    def piece(number: int) -> bytes:
        data = _bash(transport, _READ, folder, str(path.parent), f"./{path.name}", str(number * _PIECE))
        if data is None:
            raise refusal(f"the job's directory has no file {name!r}", "links are not followed")
        return data

    def pieces(data: bytes) -> Iterator[bytes]:
        number = 0
        while data:
            yield data
            number += 1
            data = piece(number) if len(data) == _PIECE else b""

    return pieces(piece(0))


def _checked(name: str) -> PurePosixPath:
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


def _upload(transport: Transport, content: Content, path: str, scratch: str) -> None:
    with _opened(content) as file:
        is_program = not isinstance(content, bytes) and os.access(content, os.X_OK)
        first = file.read(_PIECE)
        if len(first) < _PIECE and not is_program:
            transport.write(path, first)
            return
        # An earlier try may have left some.
        transport.remove(scratch)
        for number, piece in enumerate(chain([first], iter(partial(file.read, _PIECE), b""))):
            transport.write(f"{scratch}/{number:08}", piece)
    _bash(transport, _JOIN, scratch, path, "700" if is_program else "600")


def _bash(transport: Transport, code: str, *arguments: str) -> bytes | None:
    """What the code prints, which is in base64 since a reply is text; None if it finds no such file."""
    environment = {"PATH": f"{transport.environment().get('PATH', '')}:/usr/bin:/bin".lstrip(":")}
    reply = transport.run(["bash", "--norc", "-c", code, "jsdl", *arguments], environment, _TIMEOUT)
    if reply.code not in (0, _ABSENT):
        raise Unreachable(f"cannot use the job's directory: {reply.stderr.strip()}")
    return None if reply.code else base64.b64decode(reply.stdout)
