"""slurmrestd with no shared files: a job makes its own folder, and tells its record in its comment."""

import re
from base64 import b64decode
from collections.abc import Iterator, Sequence

from ....frozen import replace
from ....model.plan import Note, Plan
from ....model.report import Fate
from ....model.tracking import Handle, SchedulerStatus, SubmitParams
from ....transports.base import NEEDS_FILES
from ...base import Directive, Request
from ..queries import Row
from .rest import RestSlurm
from .rest_transport import RemoteTransport

# Neither can be the job's folder, which is not there when the job starts.
_NOWHERE = {"--chdir": "/", "--output": "/dev/null"}
_TOLD = re.compile(r" (claim|size|record):((?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?)")


class RemoteSlurm(RestSlurm):
    transport: RemoteTransport

    def recall(self, job: Handle) -> SchedulerStatus | None:
        return None

    def _finished(self, request: Request, plan: Plan, params: SubmitParams | None) -> Request:
        if params:
            moved = (
                replace(each, value=_NOWHERE.get(each.option, each.value)) for each in request.directives
            )
            remote = {"makes_directory": params.directory != self.transport.directory()}
            request = replace(request, directives=tuple(moved), context={**request.context, "remote": remote})
        return super()._finished(request, plan, params)

    def _refusals(self, directives: Sequence[Directive], plan: Plan) -> Iterator[Note]:
        yield from super()._refusals(directives, plan)
        if plan.uploads or plan.transfer_jobs:
            what = "staging by transfer jobs" if plan.transfer_jobs else "uploading a file or a login"
            yield Note(None, Fate.REFUSED, f"{what} {NEEDS_FILES}", "stage from a URI that needs no login")

    def _listing(self, jobs: Sequence[Handle], cluster: str | None) -> tuple[list[Row], list[str]]:
        rows, unreadable = super()._listing(jobs, cluster)
        self._remember(rows, jobs)
        return rows, unreadable

    def _history(self, jobs: Sequence[Handle], cluster: str | None) -> list[Row]:
        """Accounting keeps the comment, and so the record, where AccountingStoreFlags has job_comment."""
        rows = super()._history(jobs, cluster)
        self._remember(rows, jobs)
        return rows

    def _remember(self, rows: Sequence[Row], jobs: Sequence[Handle]) -> None:
        folders = {(job.submitted_tag, job.index): job.folder for job in jobs}
        told = [(row, {name: b64decode(text) for name, text in _TOLD.findall(row.comment)}) for row in rows]
        # A duplicate tells what it found in the folder, so the fullest account comes last.
        for row, files in sorted(told, key=lambda pair: len(pair[1])):
            tag = row.comment.partition(" ")[0].removeprefix("jsdl-")
            if files and (folder := folders.get((tag, row.index))):
                self.transport.remember(folder, files)
