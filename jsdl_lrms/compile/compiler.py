"""From a job to its report and its script, for one site."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cache, partial

from .. import plugins
from ..backends.base import Backend, Request
from ..frozen import Frozen, replace
from ..model.checks import checked
from ..model.cluster import Cluster, Identity
from ..model.errors import Refused, Unreachable, refusal
from ..model.job import Application, Job
from ..model.overrides import Overrides
from ..model.placeholders import PLACEHOLDER
from ..model.plan import Note, Plan
from ..model.report import Fate, Report
from ..model.site import Site
from ..model.source import Source
from ..model.tracking import SubmitParams
from ..planner import caps, untrusted
from ..planner.plan import Setting, make_plan
from ..planner.report import make_report
from ..planner.room import depends_on_cluster
from ..planner.shape_notes import describe
from ..script.render import Renderer
from .environment import job_environment, with_caller_defaults
from .idle import idle_resources
from .job_scripts import script_notes
from .launchers import SiteLaunchers
from .sweeps.context import ArrayContext
from .uploads import missing_uploads

_log = logging.getLogger(__name__)
# Where a plan can do without the scheduler, a dead one is not worth a long wait.
_OFFLINE_TIMEOUT = 10


class Planned(Frozen):
    job: Job
    plan: Plan | None
    report: Report

    def accepted(self) -> Plan:
        if self.report.faults or self.plan is None:
            raise Refused(*self.report.faults)
        return self.plan


class Compiler:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._launchers = plugins.launchers()
        self._protocols: dict[str, str | None] = {}
        self._renderer = Renderer(backend.templates, backend.site.templates)

    def plan(self, job: Job, overrides: Overrides, *, strict: bool, offline: bool) -> Planned:
        """With `offline`, a scheduler that cannot be asked is no error; the plan then knows no nodes."""
        job = overrides.applied_to(checked(job))
        site = self.backend.site
        # Before the plan, which would look for the files that the document names.
        queue = untrusted.queue_refusals(job, site, partial(self._cluster, offline))
        if forbidden := untrusted.refusals(job, site) + queue:
            report = make_report(
                job._source or Source(), "this site does not allow it", forbidden, {}, strict
            )
            return Planned(job, None, report)
        # Over ssh the variables are the login shell's, and a plan that is only shown is not worth a login.
        of_caller = (
            () if offline and site.ssh else self.backend.caller_defaults(job.resources.scheduler_options)
        )
        site, entries, dropped = with_caller_defaults(site, list(of_caller), job, overrides)
        planned = self._plan(
            job, caps.with_time_limit(site), overrides, dropped, strict=strict, offline=offline
        )
        if not entries:
            return planned
        return replace(planned, report=replace(planned.report, entries=(*planned.report.entries, *entries)))

    def idle_plan(self, served: Plan, queue: str | None, seconds: int | None, *, offline: bool) -> Plan:
        """Plan a job of our own, which runs no application and so is not held to what documents may ask.

        It is charged as `served` is, and gets what the site demands of any job in its queue.
        """
        site, placement = self.backend.site, served.placement
        options = self.backend.carried_options(placement.options, same_queue=queue == placement.queue)
        cluster = (None if offline else self._cluster(False)) or Cluster(hosts=())
        # A reservation holds the nodes of one queue.
        own_site = replace(site, untrusted=None, defaults=replace(site.defaults, reservation=None))
        plans: list[Plan] = []
        for resources in idle_resources(served, queue, seconds, cluster, options):
            job = checked(
                Job(name="job", application=Application(executable="/bin/true"), resources=resources)
            )
            overrides = Overrides(account=placement.account)
            plan = self._plan(job, own_site, overrides, strict=False, offline=offline)
            # Its script still stages for a document.
            plans += [replace(plan.accepted(), site=site)] if not (plans and plan.report.faults) else []
        return next(filter(self._could_run, () if offline or len(plans) == 1 else plans), plans[0])

    def _could_run(self, plan: Plan) -> bool:
        try:
            self.backend.check(plan, self.script(plan, None), self.job_environment(False))
        except Refused:
            return False
        return True

    def _plan(
        self,
        job: Job,
        site: Site,
        overrides: Overrides,
        remarks: Sequence[Note] = (),
        *,
        strict: bool,
        offline: bool,
    ) -> Planned:
        source, can = job._source or Source(), self.backend.capabilities
        application = job.application
        setting = Setting(
            site=site,
            capabilities=can,
            launchers=SiteLaunchers(self._launchers, partial(self._pmi_for, offline=offline)),
            identity=self._identity(offline) if application.user_name or application.group_name else None,
            cluster=self._cluster(offline or bool(source.faults))
            if depends_on_cluster(job, can, site)
            else None,
            overrides=overrides,
        )
        plan, notes = make_plan(job, setting)
        notes += (*caps.excesses(plan), *missing_uploads(plan, offline=offline)) if plan else ()
        notes += script_notes(job, plan, self.backend, offline=offline) if plan else ()
        request = self.backend.request(plan, None) if plan else Request(directives=())
        if plan and overrides.max_running and all(each.element != "MaxRunning" for each in request.notes):
            notes.append(Note(None, Fate.REFUSED, "this back end has no throttle", "leave out --max-running"))
        summary = describe(plan.requested_shape) if plan else "no shape satisfies the document"
        report = make_report(
            source, summary, [*_joined(notes, request.notes), *remarks], _options(request), strict
        )
        return Planned(job, plan, report)

    def script(
        self,
        plan: Plan,
        params: SubmitParams | None,
        *,
        array: ArrayContext | None = None,
        flow: object = None,
        is_control: bool = False,
        is_retried: bool = False,
        asked: Plan | None = None,
    ) -> str:
        """Returns the script of a job or of an array. `flow` tells it of the jobs that it depends on.

        `asked` is what the scheduler is asked for, where that is not the job itself but its worker.
        """
        backend, asked = self.backend, asked or plan
        size = array and (array.workers.count if array.workers else array.size)
        request = backend.array_request(asked, params, size) if size else backend.request(asked, params)
        context = {
            **request.context,
            **({"sweep": array} if array else {}),
            **({"flow": flow} if flow else {}),
        }
        if is_retried:
            # The scheduler must not run it again, but its script must leave what the retry needs.
            plan = replace(plan, placement=replace(plan.placement, rerunnable=True))
        template = "flow/control.sh.j2" if is_control else "job/script.sh.j2"
        script = self._renderer.render(plan, backend.capabilities, context, params, template)
        if array and PLACEHOLDER.search(script):
            raise refusal("a template writes a swept value as code", "mend the site's templates")
        return script

    def plan_unasked(self, job: Job, overrides: Overrides) -> Planned:
        """Plans without asking the scheduler anything."""
        unasked = copy(self)
        vars(unasked).update(_cluster=lambda _: None, _identity=lambda _: None)
        return unasked.plan(job, overrides, strict=False, offline=True)

    def asking_once(self) -> "Compiler":
        """For many plans in a row, which all take the cluster to be as it first was."""
        twin = copy(self)
        vars(twin).update(_cluster=cache(self._cluster), _identity=cache(self._identity))
        return twin

    def known_cluster(self) -> Cluster | None:
        """Return the cluster, or None if the scheduler does not answer."""
        return self._cluster(True)

    def job_environment(self, inherit_all: bool, patterns: Sequence[str] = ()) -> dict[str, str]:
        return job_environment(self.backend, inherit_all=inherit_all, patterns=patterns)

    def _identity(self, offline: bool) -> Identity | None:
        try:
            return self.backend.transport.identity()
        except Unreachable:
            if offline:
                return None
            raise

    def _pmi_for(self, pmi: str, *, offline: bool) -> str | None:
        if pmi not in self._protocols:
            try:
                if offline and self.backend.site.ssh:
                    return pmi
                self._protocols[pmi] = (self._hurried() if offline else self.backend).pmi_for(pmi)
            except Unreachable:
                # The script looks for the protocol too.
                return pmi
        return self._protocols[pmi]

    def _hurried(self) -> Backend:
        site = self.backend.site
        hurried = replace(site, command_timeout=min(site.command_timeout, _OFFLINE_TIMEOUT))
        return type(self.backend)(hurried, self.backend.transport)

    def _cluster(self, offline: bool) -> Cluster | None:
        if not offline:
            return self.backend.cluster()
        try:
            return self._hurried().cluster()
        except Unreachable as error:
            _log.warning("%s; planning without knowing the nodes", error)
            return None


def _joined(planned: Sequence[Note], requested: Sequence[Note]) -> list[Note]:
    additions = {note.element: note.detail for note in requested if not (note.fate or note.warn)}
    extended = (
        replace(note, detail=f"{note.detail}; {additions[note.element]}")
        if note.element in additions and note.fate not in (None, Fate.REFUSED)
        else note
        for note in planned
    )
    return [*(extended if additions else planned), *requested]


def _options(request: Request) -> Mapping[str, list[str]]:
    options = defaultdict(list)
    for directive in request.directives:
        for element in directive.because:
            options[element].append(str(directive))
    return options
