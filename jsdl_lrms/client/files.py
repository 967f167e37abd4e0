"""The files that jobs have left in a submission's own directory."""

import base64
import os
from collections.abc import Iterator
from pathlib import PurePosixPath

from ..compile.workspace import checked_name, workspace_in
from ..model.errors import Unreachable, refusal
from ..transports.base import Transport

# Each piece is one request, which must fit in memory and in the time-out.
_PIECE, _TIMEOUT = 2**21, 300
_ABSENT = 66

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


def list_files(transport: Transport, folder: str) -> dict[str, int]:
    if (listing := _bash(transport, _LIST, folder, "work")) is None:
        raise refusal("the submission has no directory of its own", "submit it with files={}")
    entries = (os.fsdecode(each).partition(" ") for each in listing.split(b"\0")[:-1])
    return dict(sorted((name, int(size)) for size, _, name in entries))


def read_file(transport: Transport, folder: str, name: str) -> Iterator[bytes]:
    """Refuses at once, and not when it is first asked for a piece."""
    path = PurePosixPath(workspace_in("."), checked_name(name))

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


def _bash(transport: Transport, code: str, *arguments: str) -> bytes | None:
    """What the code prints, which is in base64 since a reply is text; None if it finds no such file."""
    environment = {"PATH": f"{transport.environment().get('PATH', '')}:/usr/bin:/bin".lstrip(":")}
    reply = transport.run(["bash", "--norc", "-c", code, "jsdl", *arguments], environment, _TIMEOUT)
    if reply.code not in (0, _ABSENT):
        raise Unreachable(f"cannot use the job's directory: {reply.stderr.strip()}")
    return None if reply.code else base64.b64decode(reply.stdout)
