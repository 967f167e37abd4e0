"""One run of the doctor, from the first question to the last file removed."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from .. import Client
from ..plugin_api import Finding, Outcome, fold_hosts
from ..testing.workspace import Workspace
from . import node_checks
from .checking import not_checked, run_check
from .inspection import Inspection
from .job_checks import JOB_CHECKS
from .node_checks import EACH_NODE, WENT_WRONG, NodeChecks
from .runner import UNREACHABLE_MEND, Runner
from .site import Choices, SiteUnderTest

# What --only may name.
CHECKS_WITH_JOBS = (EACH_NODE, *(check.name for check in JOB_CHECKS))
_NODES_TRIED = "nodes-tried"
_NONE_TRIED = Finding(
    Outcome.SKIPPED, "no node was tried, since no job was submitted", "add --run", _NODES_TRIED
)


def examine(
    profile: str | None,
    backend: str | None,
    choices: Choices,
    wanted: Collection[str],
    on_progress: Callable[[str], None],
    on_leftovers: Callable[[str], None],
) -> list[Finding]:
    """Ask about a site, and then do the `wanted` checks with jobs. Even an interrupted run clears up."""
    site = SiteUnderTest(Workspace(Client().home, "doctor", profile, backend), choices)
    each_node = choices.checks_each_node and EACH_NODE in wanted
    inspection, runner = Inspection(site, before_verdicts=each_node), Runner(site, on_progress)
    try:
        findings = list(inspection.findings())
        if wanted:
            runner.failed_before = {each.check for each in findings if each.outcome is Outcome.FAILED}
            findings += _with_jobs(runner, wanted, each_node, inspection.obstacles())
        elif choices.nodes:
            findings.append(_NONE_TRIED)
    finally:
        cleared = run_check("clean-up", runner.clear_up, "cancel the jobs, and clean them")
        if cleared.outcome is not Outcome.OK:
            on_leftovers(cleared.detail)
    return [*findings, cleared] if wanted or cleared.outcome is not Outcome.OK else findings


def _with_jobs(
    runner: Runner, wanted: Collection[str], each_node: bool, obstacles: Mapping[str | None, Finding]
) -> Iterator[Finding]:
    """Check the nodes first, so that a bad one is named once and does not fail the queue's checks too."""
    site, nodes = runner.site, NodeChecks(runner)
    checks = [check for check in JOB_CHECKS if check.name in wanted]
    for queue, obstacle in obstacles.items():
        names = [EACH_NODE] * each_node + [check.name for check in checks]
        yield from (replace(obstacle, check=site.label(name, queue)) for name in names)
    if not (queues := [queue for queue in site.choices.queues if queue not in obstacles]):
        return
    findings: list[Finding] = []

    def run() -> Finding:
        if each_node:
            nodes.check_all([host for host, queue in site.queue_of.items() if queue not in obstacles])
        for queue in queues:
            findings.extend(_of_queue(runner, nodes, queue, wanted))
        nodes.read_states()
        if not each_node:
            failures = (each for each in findings if each.outcome is Outcome.FAILED)
            suspects = {host for each in failures for host in each.hosts if host in site.queue_of}
            nodes.check_start(sorted(suspects - nodes.failed()))
        tried = f"jobs ran on {fold_hosts(runner.tried)}" if runner.tried else "no job's nodes are known"
        return Finding.ok("the states of the nodes were read again at the end", tried)

    summary = run_check(_NODES_TRIED, run, UNREACHABLE_MEND)
    failed = nodes.failed()
    yield from (verdict for host, verdict in nodes.verdicts().items() if each_node or host in failed)
    yield from _without_symptoms(findings, failed)
    yield summary


def _without_symptoms(findings: Iterable[Finding], bad_nodes: set[str]) -> Iterator[Finding]:
    """Skip each check that went wrong on a bad node, or that failed in just the words of an earlier one."""
    first_to_say: dict[str, str] = {}
    for finding in findings:
        cause = finding.check
        if finding.outcome in WENT_WRONG and (met := bad_nodes.intersection(finding.hosts)):
            cause = node_checks.label(min(met))
        elif finding.outcome is Outcome.FAILED:
            cause = first_to_say.setdefault(finding.detail, finding.check)
        yield finding if cause == finding.check else not_checked(cause, finding.check)


def _of_queue(runner: Runner, nodes: NodeChecks, queue: str | None, wanted: Collection[str]) -> list[Finding]:
    site, checks = runner.site, [check for check in JOB_CHECKS if check.name in wanted]
    unable = nodes.unable()
    target = site.target(queue, without={*nodes.failed(), *unable})
    if len(target.hosts) < site.least(queue):
        target = site.target(queue, without=unable)
    if (site.hosts or site.named_hosts) and len(target.hosts) < site.least(queue):
        causes = (
            not_checked(node_checks.label(host), outcome=unable[host])
            for host in site.chosen_hosts(queue)
            if host in unable
        )
        findings = [next(causes, Finding.skipped("too few of its nodes can be used"))] * len(checks)
    else:
        findings = runner.run([(check, target) for check in checks])
    return [
        replace(finding, check=site.label(check.name, queue))
        for check, finding in zip(checks, findings, strict=True)
    ]
