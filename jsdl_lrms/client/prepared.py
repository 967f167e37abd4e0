"""A job, a sweep or a flow that is planned once, and can then be shown, checked or submitted."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ..cached import cached
from ..compile import drawing, preview
from ..compile.admission import admitted
from ..compile.file_uses import FileUse
from ..compile.job_scripts import for_target
from ..compile.request import SubmitRequest
from ..compile.submission import PlannedSubmission, plan_submission
from ..compile.workspace import Content, Workspace, rereadable
from ..model.checks import checked
from ..model.errors import Fault, Unreachable
from ..model.overrides import overrides_from
from ..model.report import Report
from ..store.journal import Journal
from ..store.task import Task
from ..submit.submitter import Submitter
from ..tracking.recovery import Step
from ..tracking.repairs import step_of
from ..tracking.tracker import Tracker
from .context import Context
from .options import SubmitOptions, Submittable
from .submission import Submission

_log = logging.getLogger(__name__)

_MAX_TRIES = 10
_OPTIONS = (*SubmitOptions.__annotations__, "key")

# Makes what a caller is given for an id of a stored submission, with these warnings.
Describe = Callable[[Journal, str, tuple[Fault, ...]], Submission]


class PreparedSubmission:
    """What `Client.prepare` returns. It is planned when that is first needed."""

    def __init__(
        self, context: Context, request: SubmitRequest, describe: Describe, *, offline: bool
    ) -> None:
        self._context, self._request, self._describe, self._offline = context, request, describe, offline
        self._submitter = submitter_of(context)

    @cached
    def is_repeat(self) -> bool:
        """Whether its key has queued it already, so that it needs no plan."""
        journal = self._submitter.earlier(self._request, self._plan_offline)
        return journal is not None and step_of(journal) is Step.NONE

    def report(self) -> Report:
        """Returns what would become of each element. It does not raise for faults."""
        return self._planned.report

    def scripts(self) -> Iterator[str]:
        """Yields the script of each job or array. Those that depend on one another are only for reading."""
        return preview.scripts(self._planned)

    def check(self) -> str:
        """Asks the scheduler whether each kind of its jobs could ever run, and returns the answers."""
        return preview.check(self._planned)

    def drawing(self, *, mermaid: bool = False) -> list[str]:
        """Returns its jobs as the lines of a tree or of a Mermaid graph; none for a lone job or sweep."""
        self._planned.accept()
        outline, nodes = self._planned.outline, preview.record_of(self._planned).units
        if not (self._planned.flow or any(node.parents for node in nodes)):
            return []
        if mermaid:
            return drawing.mermaid(nodes, outline.names)
        extra = drawing.extra_jobs(nodes, outline.names)
        return [*(text for text, _ in drawing.tree(outline)), *([""] if extra else []), *extra]

    def file_uses(self) -> list[FileUse]:
        """Returns the files that its jobs stage or write, where the documents tell their whole paths."""
        return self._planned.file_uses

    def submit(self) -> Submission:
        """Queues it. With a key that was used before, returns that submission."""
        request = self._request
        for _ in range(_MAX_TRIES):
            if journal := self._submitter.resume(request, self._plan_offline, lambda: self._planned):
                return self._describe(journal, journal.record.by_key_name[request.key or ""].id, ())
            if journal := self._submitter.submit(self._planned):
                _log.info("queued as %s", journal.record.id)
                return self._describe(journal, journal.record.id, self.report().warnings)
        raise Unreachable("the jobs are removed again and again as they are queued; none of them has run")

    @cached
    def _planned(self) -> PlannedSubmission:
        return plan_submission(self._context.compiler(), self._request, offline=self._offline)

    def _plan_offline(self) -> PlannedSubmission:
        return plan_submission(self._context.compiler(), self._request, offline=True)


def make_request(
    context: Context,
    job: Submittable,
    *,
    key: str | None = None,
    strict: bool = False,
    inherit_env: bool = False,
    after: str | Sequence[str] | None = None,
    after_any: str | Sequence[str] | None = None,
    files: Mapping[str, Content] | None = None,
    **overrides: Any,
) -> SubmitRequest:
    """Returns a call's arguments as a request, once the site has admitted it."""
    if not isinstance(job, Submittable):
        raise TypeError(
            f"a Job, a Sweep or a Flow is wanted, not {type(job).__name__}: use load() or loads()"
        )
    if not isinstance(key, str | None):
        raise TypeError(f"a key is a str, not {type(key).__name__}")
    site = context.compiler().backend.site
    stated = overrides_from(overrides, _OPTIONS)
    request = SubmitRequest(
        job=checked(for_target(job, site.backend, site, stated)),
        overrides=stated,
        key=key,
        strict=strict,
        inherit_env=inherit_env,
        scope=context.scope,
        site=context.site_name,
        after=_ids("after", after),
        after_any=_ids("after_any", after_any),
        workspace=None if files is None else Workspace(rereadable(files)),
    )
    return admitted(request, site)


def submitter_of(context: Context) -> Submitter:
    def find(id: str) -> tuple[Tracker, Sequence[Task]]:
        jobs = context.find([id])
        return context.tracker_of(jobs[0]), jobs

    return Submitter(context.store, context.schedulers.tracker_for, find)


def _ids(option: str, given: str | Sequence[str] | None) -> tuple[str, ...]:
    ids = (given,) if isinstance(given, str) else tuple(given or ())
    if not all(isinstance(id, str) for id in ids):
        raise TypeError(f"{option} takes an id, or several: use the id of a Submission")
    return ids
