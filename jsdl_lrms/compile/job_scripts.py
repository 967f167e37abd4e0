"""What compiling adds for job scripts: each is read for its target, and none hides in an Executable."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from io import FileIO

from ..backends.base import Backend
from ..formats.job_script.reader import first_directive, foreign_calls, script_text
from ..frozen import replace
from ..model.errors import Unreachable
from ..model.flow import Flow
from ..model.job import Job
from ..model.overrides import Overrides
from ..model.plan import Note, Plan
from ..model.report import Fate
from ..model.site import Site
from ..model.sweep import Sweep
from ..transports.base import NoReply

_HEAD = 2**14
# Over ssh, each file that is looked at costs a call.
_SUFFIXES = (".sh", ".bash", ".csh", ".sbatch", ".slurm", ".sl", ".pbs", ".qsub", ".sge", ".job", ".sub")


def for_target(
    given: Job | Sweep | Flow, scheduler: str | None, site: Site, overrides: Overrides
) -> Job | Sweep | Flow:
    """Reads each job script again, now that its scheduler is known. Anything else is returned as it is."""

    def reread(job: Job | Sweep) -> Job | Sweep:
        # A sweep works out its source when asked, so only one that it was given is looked at.
        source = vars(job).get("_source")
        return source.reread(scheduler, site, overrides) if source and source.reread else job

    if not isinstance(given, Flow):
        return reread(given)
    jobs = list(map(reread, given.jobs))
    return (
        given
        if all(new is old for new, old in zip(jobs, given.jobs, strict=True))
        else replace(given, jobs=jobs)
    )


def script_notes(job: Job, plan: Plan, backend: Backend, *, offline: bool) -> Iterator[Note]:
    if not (script := job.application.script):
        yield from _of_executable(plan, backend, offline)
    # The reader of a script's own file has named these by their lines.
    elif not (job._source and "Script" in dict(job._source.sections)):
        for fault in foreign_calls(script, plan.site.backend or ""):
            yield Note(
                "Script", Fate.REFUSED, f"in its line {fault.line}, {fault.cause}", "rewrite that line"
            )


def _of_executable(plan: Plan, backend: Backend, offline: bool) -> Iterator[Note]:
    name, directory, site = plan.command.executable, plan.command.directory or "", plan.site
    if not (isinstance(name, str) and isinstance(directory, str)) or site.untrusted or site.remote_home:
        return
    path, head = posixpath.join(directory, name), b""
    if not site.ssh:
        with suppress(OSError, ValueError):
            if os.path.isfile(path):  # noqa: PTH113
                with FileIO(path) as file:
                    head = file.read(_HEAD)
    elif not offline and name.endswith(_SUFFIXES):
        with suppress(Unreachable, NoReply):
            whole = posixpath.join(backend.transport.directory(), path)
            head = backend.run("head", "-c", str(_HEAD), "--", whole).stdout.encode(errors="replace")
    if head.startswith(b"#") and (line := first_directive(script_text(head))):
        cause = f"{name} is a job script, and its directives, as in its line {line.number}, would be dropped"
        mend = f"submit it as one, with `jsdl submit {name}`; to drop them, make its shell the Executable"
        yield Note("Executable", Fate.REFUSED, cause, mend)
