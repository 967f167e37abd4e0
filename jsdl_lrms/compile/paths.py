"""Where a job's files are, as far as its document tells."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from ..model.job import Text
from ..model.placeholders import restored
from ..model.plan import Plan, TransferJob
from ..model.staging import Uri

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


@dataclass(frozen=True)
class Target:
    """Where a job sends a file."""

    address: str
    # What the file is called there, if the address ends in a slash.
    name: str
    # It may be a secret. Empty for a signature, which names no other file.
    query: str
    flag: str

    def place(self, values: Sequence[str] = ()) -> str:
        """Returns a path on the node, or else a URI. `values` are a member's."""
        place = unquote(restored(self.address, values)) + restored(self.name, values)
        return posixpath.normpath(place.removeprefix("file://")) if place.startswith("file://") else place


def targets_of(plan: Plan) -> Iterator[Target]:
    """Those that a transfer job sends to as well."""
    jobs: list[Plan | TransferJob] = [plan, *plan.transfer_jobs]
    for job in jobs:
        logins = {each.name: each.content for each in job.uploads if each.secret}
        for each in job.transfers:
            if (target := each.target) and target.method not in ("stay", "transit"):
                # The query is the last line of the credential.
                query = (logins.get(target.credential or "") or b"\n").decode().split("\n")[-2]
                yield Target(
                    address=target.address,
                    name=posixpath.basename(each.name) if target.address.endswith("/") else "",
                    query="" if Uri("", None, None, "", query).is_signed else query,
                    flag=each.flag,
                )
