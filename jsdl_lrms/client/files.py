"""The files that jobs have left in a submission's own directory."""

import base64
import os
from collections.abc import Iterator
from pathlib import PurePosixPath

from ..compile.workspace import checked_name, workspace_in
from ..model.errors import Fault, NotFound, Unreachable, refusal
from ..transports.base import PIECE_SIZE, Transport

_TIMEOUT = 300
_ABSENT, _MAX_SIZE = 66, 2**62

# Once the shell is in a folder, no link that is made later can lead it elsewhere.
_ENTER = f"""
cd -P -- "$1" 2>/dev/null || exit {_ABSENT}
inside=$PWD/$2
cd -P -- "./$2" 2>/dev/null && [[ $PWD == "$inside" ]] || exit {_ABSENT}
set -o pipefail
"""
_LIST = _ENTER + r"find . -ignore_readdir_race -type f -printf '%s %P\0' | base64"
_READ = f"""{_ENTER}
[[ -f $3 && ! -L $3 ]] && size=$(stat -c %s "$3") || exit {_ABSENT}
(($4 < size)) || exit 0
dd if="$3" skip="$4" count="$5" bs=65536 iflag=nofollow,nonblock,skip_bytes,count_bytes status=none |
    base64
"""


def list_files(transport: Transport, folder: str) -> dict[str, int]:
    if (listing := _bash(transport, _LIST, folder, "work")) is None:
        raise refusal("the submission has no directory of its own", "submit it with files={}")
    entries = (os.fsdecode(each).partition(" ") for each in listing.split(b"\0")[:-1])
    return dict(sorted((name, int(size)) for size, _, name in entries))


def read_file(
    transport: Transport, folder: str, name: str, offset: int, length: int | None
) -> Iterator[bytes]:
    """Refuses at once, and not when it is first asked for a piece."""
    path = PurePosixPath(workspace_in("."), checked_name(name))
    if not 0 <= offset < _MAX_SIZE or (length or 0) < 0:
        raise refusal("an offset or a length cannot be negative, or larger than any file")
    end = _MAX_SIZE if length is None else offset + length

    def piece(start: int) -> bytes:
        count = min(PIECE_SIZE, end - start)
        data = _bash(transport, _READ, folder, str(path.parent), f"./{path.name}", str(start), str(count))
        if data is None:
            raise NotFound(
                Fault(cause=f"the job's directory has no file {name!r}", mend="links are not followed")
            )
        return data

    def pieces(start: int, data: bytes) -> Iterator[bytes]:
        while data:
            yield data
            start += len(data)
            data = piece(start) if len(data) == PIECE_SIZE and start < end else b""

    return pieces(offset, piece(offset))


def _bash(transport: Transport, code: str, *arguments: str) -> bytes | None:
    """What the code prints, which is in base64 since a reply is text; None if it finds no such file."""
    environment = {"PATH": f"{transport.environment().get('PATH', '')}:/usr/bin:/bin".lstrip(":")}
    reply = transport.run(["bash", "--norc", "-c", code, "jsdl", *arguments], environment, _TIMEOUT)
    if reply.code not in (0, _ABSENT):
        raise Unreachable(f"cannot use the job's directory: {reply.stderr.strip()}")
    return None if reply.code else base64.b64decode(reply.stdout)
