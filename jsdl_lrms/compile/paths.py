"""Where a job's files are, as far as its document tells."""

import posixpath
from collections.abc import Iterator, Sequence

from ..model.job import Text
from ..model.placeholders import restored
from ..model.plan import Plan

# Stands for a directory that is made for one submission.
FRESH_DIRECTORY = "/$WORKSPACE"


def whole_path(plan: Plan, path: Text, start: str, values: Sequence[str] = ()) -> str:
    """`start` is where the job is submitted, and `values` are a member's. A variable stays as `/$NAME`."""
    mounts = {it.name: (f"/${it.variable}" if it.variable else "") + it.path for it in plan.command.mounts}

    def whole(path: Text, base: str) -> str:
        text = (
            path
            if isinstance(path, str)
            else f"{mounts[path.file_system].rstrip('/')}/{path.path.lstrip('/')}"
        )
        return posixpath.normpath(posixpath.join(base, restored(text, values) if values else text))

    return whole(path, whole(plan.command.directory or ".", start))


def streams_of(plan: Plan) -> Iterator[tuple[str, Text, bool]]:
    """The element and path of each stream that replaces a file, and whether the job fills in that path."""
    command = plan.command
    for element, stream, path in (("Output", "stdout", command.output), ("Error", "stderr", command.error)):
        is_device = isinstance(path, str) and path.startswith("/dev/") and not path.startswith("/dev/shm/")
        if path and not (is_device or command.appends):
            yield element, path, stream in command.patterns
