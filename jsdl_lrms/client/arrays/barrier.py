"""Whether a batch whose outcome is in doubt may run. One file in its folder says so, and is made only once.

The first member to start makes it as a directory; see templates/sweep/member.sh.j2. A link bars them all.
"""

from ...backends.base import Backend
from ...model.errors import Unreachable

_DECIDE = """mkdir -p -- "$1" && cd "$1" || exit
if [ "$2" = open ]; then mkdir gate; else ln -sT shut gate; fi
if [ -d gate ]; then echo open; elif [ -L gate ]; then echo shut; rm -rf job.sh environment [0-9]*; fi"""


def decide(backend: Backend, folder: str, *, let_run: bool) -> bool:
    """Whether the members may run, which is as the caller wants unless it was decided before."""
    reply = backend.run("sh", "-c", f"umask 77; {_DECIDE}", "sh", folder, "open" if let_run else "shut")
    if (verdict := reply.stdout.strip()) not in ("open", "shut"):
        raise Unreachable(f"cannot write in {folder}: {reply.stderr.strip()}")
    return verdict == "open"
