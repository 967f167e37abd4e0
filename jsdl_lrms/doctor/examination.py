"""One run of the doctor, from the first question to the last file removed."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace

from .. import Client
from ..plugin_api import Finding, Outcome, fold_hosts
from ..testing.workspace import Workspace
from . import node_checks
from .checking import not_checked, run_check
from .inspection import Inspection
from .job_checks import JOB_CHECKS
from .node_checks import EACH_NODE, NodeChecks
from .runner import Runner
from .site import Choices, SiteUnderTest

# What --only may name.
CHECKS_WITH_JOBS = (EACH_NODE, *(check.name for check in JOB_CHECKS))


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
    inspection, runner = Inspection(site), Runner(site, on_progress)
    try:
        findings = list(inspection.findings())
        if wanted:
            findings += _with_jobs(runner, wanted, inspection.obstacles())
    finally:
        cleared = run_check("clean-up", runner.clear_up, "cancel the jobs, and clean them")
        if cleared.outcome is not Outcome.OK:
            on_leftovers(cleared.detail)
    return [*findings, cleared] if wanted or cleared.outcome is not Outcome.OK else findings


def _with_jobs(
    runner: Runner, wanted: Collection[str], obstacles: Mapping[str | None, Finding]
) -> Iterator[Finding]:
    """Check the nodes first, so that a bad one is named once and does not fail the queue's checks too."""
    site, nodes = runner.site, NodeChecks(runner)
    checks = [check for check in JOB_CHECKS if check.name in wanted]
    each_node = site.choices.checks_each_node and EACH_NODE in wanted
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

    summary = run_check("nodes-tried", run, "see that the scheduler still answers")
    failed = nodes.failed()
    yield from (verdict for host, verdict in nodes.verdicts().items() if each_node or host in failed)
    for finding in findings:
        went_wrong = finding.outcome in (Outcome.FAILED, Outcome.NEVER_STARTED)
        causes = sorted(failed.intersection(finding.hosts)) if went_wrong else []
        yield not_checked(node_checks.label(causes[0]), finding.check) if causes else finding
    yield summary


def _of_queue(runner: Runner, nodes: NodeChecks, queue: str | None, wanted: Collection[str]) -> list[Finding]:
    site, checks = runner.site, [check for check in JOB_CHECKS if check.name in wanted]
    failed = nodes.failed()
    target = site.target(queue, without=failed)
    if len(target.hosts) < site.least(queue):
        target = site.target(queue, without=nodes.unable())
    if (site.hosts or site.named_hosts) and len(target.hosts) < site.least(queue):
        causes = [node_checks.label(host) for host in site.chosen_hosts(queue) if host in failed]
        skipped = not_checked(causes[0]) if causes else Finding.skipped("too few of its nodes can be used")
        findings = [skipped] * len(checks)
    else:
        findings = runner.run([(check, target) for check in checks])
    return [
        replace(finding, check=site.label(check.name, queue))
        for check, finding in zip(checks, findings, strict=True)
    ]
