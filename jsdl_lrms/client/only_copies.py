"""Finds what only a job's folder holds, and what `clean` would therefore delete for good."""

from collections.abc import Iterator, Sequence

from ..backends.base import Backend
from ..compile.workspace import workspace_in
from ..model.errors import Unreachable
from ..model.graph import Role
from ..store.task import Task

# Reads pairs of lines: a folder, and the script that its files must be younger than, as no upload is.
_WITH_NEW_FILES = r"""PATH=$PATH:/usr/bin:/bin; number=0
while IFS= read -r folder && IFS= read -r script; do
    if [ -d "$folder" ] && [ -n "$(find "$folder" -type f -cnewer "$script" -print -quit)" ]; then
        echo $number
    fi
    number=$((number + 1))
done"""
_WITH_LOGS = r"""number=0
while IFS= read -r start; do
    for log in "${start}stdout" "${start}stderr"; do
        if [ -s "$log" ] && [ ! -L "$log" ]; then echo $number; fi
    done
    number=$((number + 1))
done"""
_THAT_EXIST = r"""number=0
while IFS= read -r file; do
    if [ -e "$file" ]; then echo $number; fi
    number=$((number + 1))
done"""


def with_unsent(backend: Backend, jobs: Sequence[Task]) -> set[str]:
    """Returns the ids of those whose script, or whose transfer job, had a file that it did not send."""
    marks = [(job.id, f"{task.folder}/unsent") for job in jobs for task in job.with_transfers()]
    return {marks[number][0] for number in _ask(backend, _THAT_EXIST, [path for _, path in marks])}


def with_logs(backend: Backend, jobs: Sequence[Task]) -> set[str]:
    """Returns the ids of those that printed something, other than to a file that their document names."""
    return {jobs[number].id for number in _ask(backend, _WITH_LOGS, [job.stream_path("") for job in jobs])}


def with_results(backend: Backend, jobs: Sequence[Task]) -> set[str]:
    """Returns the ids of those that left files in their workspace, or for a transfer job to send."""
    places = {job.id: list(_places(job)) for job in jobs}
    distinct = list(dict.fromkeys(place for own in places.values() for place in own))
    found = {distinct[number] for number in _ask(backend, _WITH_NEW_FILES, distinct)}
    return {id for id, own in places.items() if found.intersection(own)}


def _places(job: Task) -> Iterator[str]:
    record = job.journal.record
    script = f"{record.units[0].folder}/job.sh"
    yield f"{workspace_in(job.folder if record.is_batch else record.folder)}\n{script}"
    if sender := job.transfer(Role.STAGE_OUT):
        yield f"{sender.folder}/files\n{script}"


def _ask(backend: Backend, program: str, items: Sequence[str]) -> list[int]:
    """Returns the places of the items that a shell program picks."""
    if backend.site.remote_home or not items:
        return []
    reply = backend.run("sh", "-c", program, stdin="".join(f"{item}\n" for item in items))
    if reply.code or reply.stderr:
        raise Unreachable(f"cannot look through the jobs' folders: {reply.stderr.strip()}")
    return list(map(int, reply.stdout.split()))
