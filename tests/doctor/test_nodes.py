"""A bad node is named, with its one cause."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from jsdl_lrms.testing import Preset, Sandbox

from ..requirements import require
from ..support import User, until
from ..testing.sandbox.support import slurm
from .support import assert_found, doctor, having, left_in_store, queued, wrap

SOUND = (
    "it runs jobs, and shares the store; it has its declared hardware; a job across nodes works; "
    "its clock agrees with the others; MPI across nodes works"
)
KILLS_TASKS = Preset(
    settings=["TaskProlog={folder}/killer"],
    files={
        "killer": """#!/bin/sh
[ "$SLURMD_NODENAME" != n2 ] || kill -KILL "$SLURM_TASK_PID"
[ "$SLURMD_NODENAME" != n6 ] || export OMPI_MCA_pml=absent
exec {folder}/task-prolog
"""
    },
)
FAILING_EPILOG = Preset(
    settings=["Epilog={folder}/epilog"],
    files={"epilog": '#!/bin/sh\nsleep 1\n[ "$SLURMD_NODENAME" != n2 ]\n'},
)
TRUSTS_NO_SETTINGS = 'echo "$*" >>~/asked; "$real" "$@" | sed s/config_overrides//; exit "${PIPESTATUS[0]}"'
# The sandbox's hardware is only declared, so the nodes are made to report it.
HARDWARE = """case $* in
    *^processor*) echo 2; exit ;;
    *^MemTotal*) echo "MemTotal: $(((${SLURMD_NODENAME#n} == 8 ? 16 : 32) << 20)) kB"; exit ;;
esac"""


@pytest.fixture
def site(home):
    """Starts a sandbox, and gives it with its ordinary user."""
    require("sbatch", "slurmctld", "slurmd", "munged", "mpicc")

    @contextmanager
    def start(**options):
        with Sandbox.start(**options) as sandbox:
            yield sandbox, User(home, sandbox.environment)

    return start


def on(node, code):
    return f"if [[ $SLURMD_NODENAME == {node} && $SLURM_JOB_NAME == doctor-each-node ]]; then {code}; fi"


def test_each_node_gets_a_verdict_and_the_queue_is_checked_on_the_sound_ones(site):
    with site(cpus=[2] * 10, gpus=1, presets=[KILLS_TASKS]) as (sandbox, user):
        slurm(sandbox, "scontrol", "update", "NodeName=n10", "State=DRAIN", "Reason=fan")
        wrap(user, "grep", HARDWARE)
        wrap(user, "scontrol", TRUSTS_NO_SETTINGS)
        wrap(user, "date", on("n3", '[[ $* != +%s ]] || set -- --date="-2 minutes" +%s'))
        wrap(user, "nvidia-smi", on("n4", "exit") + "; echo 'GPU 0: dummy (UUID: 1)'; exit")
        wrap(user, "sha256sum", on("n5", 'head -c 400M /dev/zero | "$real" >/dev/null'))
        wrap(user, "cat", on("n7", "[[ $1 != note ]] || exit 1"))

        findings = doctor(user, "--nodes=all", "--only=each-node", "--only=world-size", expect=1)

        assert (queued(user), left_in_store(user)) == ([], [])
    assert set(having(findings, "failed")) == {f"node:n{number}" for number in (2, 3, 4, 6, 7, 8)}
    # Not once for each job.
    assert (user.home / "asked").read_text().count("show nodes") <= 4
    said = {
        "node:n2": ["its job is failed"],
        "node:n3": ["its clock is behind the others"],
        "node:n4": ["it has only 0 of its 1 GPUs"],
        "node:n6": ["MPI across nodes: its job is failed", "component was not found"],
        "node:n7": ["what it read in the shared folder"],
        "node:n8": ["it has only 16G of its 32G of memory"],
    }
    assert_found(findings, "failed", **said)
    assert_found(findings, "warning", **{"node:n5": ["much slower"], "node:n10": ["it is drained: fan"]})
    assert findings["node:n1"]["detail"] == findings["node:n9"]["detail"] == SOUND
    assert findings["world-size"]["outcome"] == "ok"


def test_a_node_that_kills_every_task_is_the_one_failure_of_a_run_that_met_it(site):
    with site(presets=[KILLS_TASKS]) as (_, user):
        checks = ("--only=shape", "--only=threads", "--only=environment")
        findings = doctor(user, *checks, "--nodes=4", expect=1)

    assert list(having(findings, "failed")) == ["node:n2"]
    assert findings["shape"]["detail"] == "not checked, since `node:n2` failed"
    assert findings["nodes-tried"]["note"] == "jobs ran on n[1-4]"


@pytest.mark.parametrize(
    ("preset", "nodes", "node", "cause"),
    [
        (FAILING_EPILOG, "2", "n2", "Epilog error"),
        (FAILING_EPILOG, "n[1-3]", "n2", "Epilog error"),
        ("failing-prolog", "4", "n1", "Prolog error"),
    ],
)
def test_a_node_that_the_doctors_own_jobs_drain_fails(site, preset, nodes, node, cause):
    with site(presets=[preset]) as (_, user):
        checks = ["--only=shape", *["--only=each-node"] * (not nodes.isdecimal())]
        findings = doctor(user, *checks, "--nodes", nodes, expect=1)

    assert having(findings, "failed", "never-started") == {
        f"node:{node}": f"it went out of service during the run, and is drained: {cause}"
    }


@pytest.mark.parametrize("argv", [["--only=each-node", "--nodes=all"], []], ids=["each node", "any node"])
def test_a_node_whose_daemon_is_dead_is_the_one_failure(site, argv):
    # Slurm tries to reach a node for so long.
    with site(cpus=[2, 2], settings=["MessageTimeout=5"]) as (sandbox, user):
        # Only once the doctor has read the states, or Slurm might have missed the node by then.
        wrap(user, "sbatch", ": >~/asked; until [[ -e ~/stopped ]]; do sleep 0.1; done")
        with ThreadPoolExecutor() as pool:
            run = pool.submit(doctor, user, "--only=signal", *argv, expect=1)
            until((user.home / "asked").exists)
            sandbox.stop_daemon("n1")
            user.write("stopped", "")
        findings = run.result()

    assert having(findings, "failed", "never-started") == {
        "node:n1": "it went out of service during the run, and is not responding"
    }
    assert findings["signal"]["outcome"] == "ok" or not argv


def test_a_node_that_no_started_queue_leads_to_is_not_passed_over(site):
    queues = {"main": "n1 Default=YES", "short": "n1", "hidden": "n2 State=DOWN"}
    settings = [f"PartitionName={name} Nodes={rest}" for name, rest in queues.items()]
    with site(cpus=[2, 2], settings=settings) as (_, user):
        of_all, named = doctor(user, "--nodes=all", expect=0), doctor(user, "--nodes=n2", expect=1)

    assert having(of_all, "warning")["nodes"] == "1 of 2 can run jobs, and not n2 (in no started queue)"
    assert having(named, "failed") == {"nodes": "the jobs' queues do not lead to n2"}


def test_several_queues_are_checked_and_one_may_demand_two_nodes(site):
    settings = ["PartitionName=main Nodes=n1 Default=YES", "PartitionName=wide Nodes=n[2-4] MinNodes=2"]
    with site(settings=settings) as (_, user):
        checks = (f"--only={check}" for check in ("each-node", "signal", "array", "moldable", "shape"))
        table = user.jsdl("doctor", *checks, "--queue=main", "--queue=wide", "--nodes=all").stdout
        jobs = user.run("squeue", "--noheader", "--states=all", "--format=%j %P %D").stdout.splitlines()

    outcomes = dict(line.split()[:2] for line in table.splitlines() if line[:1].isalpha())
    assert [outcomes[f"{check}@{queue}"] for check in ("request", "shape") for queue in ("main", "wide")] == [
        "ok"
    ] * 4
    # Whether it is a warning depends on what this machine really has.
    assert outcomes.keys() & {"node:n[1-4]", "node:n[2-4]"}
    assert {"doctor-signal main 1", "doctor-signal wide 2"} <= set(jobs)


def test_a_baseline_covers_features_queues_and_limits(site):
    changes = [
        ("NodeName=n[3-4]", "ActiveFeatures=", "AvailableFeatures="),
        ("PartitionName=short", "Nodes=n1"),
        ("PartitionName=hidden", "MaxTime=30"),
        ("NodeName=n[1-2]", "State=DOWN", "Reason=power"),
    ]
    with site() as (sandbox, user):
        user.jsdl("doctor", "--junit=before.xml")
        user.jsdl("doctor", "--baseline=before.xml", "--fail-on=change")
        user.jsdl("doctor", "--fail-on=warning", expect=1)
        for change in changes:
            slurm(sandbox, "scontrol", "update", *change)

        findings = doctor(user, "--baseline=before.xml", "--fail-on=change", expect=1)

    assert having(findings, "failed") == {}
    assert {name: row["detail"] for name, row in findings.items() if row["changed"]} == {
        "features": "none",
        "queue:short": "n1; max_wall_time 10m",
        "queue:hidden": "n[1-4]; max_wall_time 30m",
        "nodes": "2 of 4 can run jobs, and not n[1-2] (down: power)",
    }


def test_what_a_site_demands_is_named_with_its_setting(site):
    require("slurmdbd", "mariadbd")
    with site(presets=["mandatory-qos", "job-limit", "submit-filter", "private-data"]) as (sandbox, user):
        refused = doctor(user, "--run", expect=1)
        profile = sandbox.site.read_text().replace("defaults.wall_time", "# ")
        named = doctor(user, "--only=each-node", "--nodes=n[3-4]", profile=profile, expect=0)

    assert "max_queued_jobs 10" in named["queue:main"]["detail"]
    assert list(having(refused, "failed")) == ["request"]
    assert "main allows only the QoS standard: set defaults.qos" in refused["request"]["mend"]
    assert "submit filter: add what that demands to `directives`" in refused["request"]["mend"]
    assert (named["request"]["outcome"], named["request"]["mend"]) == (
        "warning",
        "set defaults.wall_time in the profile",
    )
    assert named["node:n4"]["outcome"] in ("ok", "warning")
