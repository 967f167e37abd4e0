"""A verdict for each node."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from .. import OutcomeUnknown, Refused, Unreachable
from ..plugin_api import Finding, Outcome, plural
from . import culprits, node_facts
from .checking import from_refusal
from .job_checks import MEMORY_LIMIT, WORLD_SIZE
from .node_facts import NodeFacts
from .probe import Probe
from .runner import UNREACHABLE_MEND, JobCheck, Runner
from .site import Target

EACH_NODE, PREFIX = "each-node", "node:"
# Jobs across nodes take at most so many, so that they start soon and a failure has few suspects.
MAX_GROUP = 32
WENT_WRONG = (Outcome.FAILED, Outcome.NEVER_STARTED)
_MEND = "look in the log of the node's daemon, and keep the node out of service until it is mended"
_DAEMON_MEND = "mend the node or its daemon, and then put it back in service"


def label(host: str) -> str:
    return PREFIX + host


class NodeChecks:
    """Each step leaves out the nodes that have failed one before, so that a verdict has one cause."""

    def __init__(self, runner: Runner) -> None:
        self._runner, self._site = runner, runner.site
        self._findings: dict[str, list[Finding]] = defaultdict(list)
        self._facts: dict[str, NodeFacts] = {}

    def failed(self) -> set[str]:
        return {host for host, verdict in self.verdicts().items() if verdict.outcome is Outcome.FAILED}

    def unable(self) -> dict[str, Outcome]:
        """Return the nodes that ran no job at all, which is the first thing that is checked."""
        firsts = {host: found[0].outcome for host, found in self._findings.items() if found}
        return {host: outcome for host, outcome in firsts.items() if outcome in WENT_WRONG}

    def verdicts(self) -> dict[str, Finding]:
        return {host: _verdict(host, findings) for host, findings in self._findings.items()}

    def check_all(self, hosts: Collection[str]) -> None:
        """Check each of the nodes alone, and then with the others of its queue."""
        site = self._site
        for host in hosts:
            if state := site.unusable_at_start.get(host):
                outcome = Outcome.FAILED if site.named_hosts else Outcome.WARNING
                self._findings[host].append(Finding(outcome, f"it is {state}", _DAEMON_MEND))
        usable = [host for host in hosts if host not in site.unusable_at_start]
        self.check_start(usable)
        for host, finding in self._hardware():
            self._findings[host].append(finding)
        if site.scheduler.enforces_memory():
            self._step(usable, replace(MEMORY_LIMIT, name=EACH_NODE), "its memory limit")
        readings: list[dict[str, int]] = []
        clocks = partial(node_facts.gather_clocks, readings=readings)
        self._step(usable, _check(clocks), "a job across nodes", across=True)
        for host, seconds in node_facts.clock_errors(readings).items():
            self._findings[host].append(_clock(seconds))
        self._step(usable, replace(WORLD_SIZE, name=EACH_NODE), "MPI across nodes", across=True)

    def check_start(self, hosts: Collection[str]) -> None:
        """Check only that each of the nodes runs a job and shares the store."""
        self._step(hosts, _check(partial(node_facts.gather_facts, facts=self._facts)))

    def read_states(self) -> None:
        """Fail each node that has gone out of service during the run. That outranks its other findings."""
        self._runner.await_epilogs()
        site = self._site
        for host, state in site.unusable_now().items():
            if host in site.queue_of and host not in site.unusable_at_start:
                self._runner.has_lost_nodes = True
                detail = f"it went out of service during the run, and is {state}"
                self._findings[host] = [Finding.failed(detail, _DAEMON_MEND)]

    def _step(
        self, hosts: Collection[str], check: JobCheck, subject: str = "", *, across: bool = False
    ) -> None:
        by_queue = defaultdict(list)
        for host in hosts:
            if not any(each.outcome in WENT_WRONG for each in self._findings[host]):
                by_queue[self._site.queue_of[host]].append(host)
        for queue, members in by_queue.items():
            for host, finding in self._try(queue, members, check, across).items():
                self._findings[host].append(_about(subject, finding) if subject else finding)
        self.read_states()

    def _try(
        self, queue: str | None, hosts: list[str], check: JobCheck, across: bool
    ) -> Mapping[str, Finding]:
        site = self._site
        least = site.least(queue)
        most = max(least, site.limit(queue, "max_nodes", MAX_GROUP))
        if across and min(most, len(hosts)) < max(2, least):
            return {}
        if len(hosts) < least:
            detail = f"its queue demands {plural(least, 'node')}, and only {len(hosts)} can be checked"
            return dict.fromkeys(hosts, Finding(Outcome.NEVER_STARTED, detail, "name more with --nodes"))

        def run(probe: Probe) -> Finding:
            try:
                return check.run(probe)
            except Refused as refused:
                # That the caller may not use a node, or gets no answer, says nothing of its health.
                return replace(from_refusal(refused), outcome=Outcome.NEVER_STARTED)
            except (Unreachable, OutcomeUnknown) as error:
                return Finding(Outcome.NEVER_STARTED, str(error), UNREACHABLE_MEND)

        def attempt(groups: list[culprits.Group]) -> list[Finding]:
            return self._runner.run(
                [(replace(check, run=run), Target.exactly(queue, group)) for group in groups]
            )

        return culprits.verdicts(hosts, *((max(2, least), most) if across else (least, least)), attempt)

    def _hardware(self) -> Iterator[tuple[str, Finding]]:
        site, failed = self._site, self.failed()
        facts = {host: each for host, each in self._facts.items() if host not in failed}
        slow = node_facts.slow_nodes(facts)
        for host in facts.keys() & site.hosts.keys():
            if not (short := ", ".join(node_facts.shortages(site.hosts[host], facts[host]))):
                yield host, Finding.ok("it has its declared hardware")
            elif site.scheduler.overrides_hardware():
                mend = "correct what the scheduler declares, unless it is meant to override the hardware"
                yield host, Finding.warning(f"it has only {short}", mend)
            else:
                yield (
                    host,
                    Finding.failed(f"it has only {short}", "mend the node, or what the scheduler declares"),
                )
        for host, ratio in slow.items():
            mend = "look at its CPU frequency, its cooling and its firmware's settings"
            yield (
                host,
                Finding.warning(
                    "it is much slower than its like", mend, f"it took {ratio:.1f} times as long"
                ),
            )


def _check(run: Callable[[Probe], Finding]) -> JobCheck:
    return JobCheck(EACH_NODE, run, _MEND)


def _about(subject: str, finding: Finding) -> Finding:
    """What passed is told in the same words for all nodes, whatever the size of their group."""
    detail = f"{subject} works" if finding.outcome is Outcome.OK else f"{subject}: {finding.detail}"
    return replace(finding, detail=detail)


def _clock(seconds: float) -> Finding:
    if abs(seconds) <= node_facts.MAX_CLOCK_ERROR:
        return Finding.ok("its clock agrees with the others")
    detail = f"its clock is {'ahead of' if seconds > 0 else 'behind'} the others"
    return Finding.failed(
        detail, "see that it takes its time from the site's server", f"by {abs(seconds):.0f} s"
    )


def _verdict(host: str, findings: Sequence[Finding]) -> Finding:
    """Return the failure if there is one, and else all that was found."""
    failures = [each for each in findings if each.outcome is Outcome.FAILED]
    verdict = Finding.worst(failures[:1] or findings, Finding.skipped("not checked"))
    if verdict.outcome is Outcome.SKIPPED and any(each.outcome is Outcome.OK for each in findings):
        verdict = replace(verdict, outcome=Outcome.OK)
    return replace(verdict, check=label(host), seconds=sum(each.seconds for each in findings))
