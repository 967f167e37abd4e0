"""PBS, live and from broken replies, and Slurm through slurmrestd."""

from importlib.util import find_spec

import pytest

from jsdl_lrms.testing import Sandbox

from ..backends.pbs.live import ON_SITE, needs_chunks
from ..requirements import require
from ..support import User
from .support import JOB_CHECKS, doctor, having

# Of OpenPBS 23.06, without the attributes that are not read.
REPLIES = {
    "--version": "pbs_version = 23.06.06\n",
    "-B": "Server: head\n    scheduling = True\n    default_queue = workq\n    pbs_version = 23.06.06\n"
    "    job_history_enable = True\n",
    "-Q": "Queue: workq\n    queue_type = Execution\n    enabled = True\n    started = True\n",
    "-a": "node1\n     state = free\n     resources_available.host = node1\n"
    "     resources_available.ncpus = 16\n",
}


ROUTE = """
Queue: {}
    queue_type = Route
    route_destinations = {}
    enabled = True
    started = True
"""


def examine_pbs(laptop, replies, *argv, expect=None):
    laptop.environment["PATH"] = f"{laptop.home}:{laptop.environment['PATH']}:/usr/bin:/bin"
    for program in ("qsub", "qstat", "qselect", "qdel", "pbsnodes"):
        laptop.write(program, '#!/bin/sh\ncat "$HOME/reply$1"\n', 0o755)
    for option, text in (REPLIES | replies).items():
        laptop.write(f"reply{option}", text)
    return doctor(laptop, "--backend", "pbs", *argv, expect=expect)


def test_a_sound_pbs_passes_the_checks_that_are_broken_below(laptop):
    passed = having(examine_pbs(laptop, {}, expect=0), "ok")
    assert {"accounting", "queues", "versions", "request", "nodes", "scheduler"} <= set(passed)


def test_with_a_reservation_the_default_queue_may_be_stopped(laptop):
    queues = REPLIES["-Q"].replace("started = True", "started = False") + REPLIES["-Q"].replace("workq", "R7")

    findings = examine_pbs(laptop, {"-Q": queues}, "--reservation", "R7.head", expect=0)

    assert findings["queues"]["detail"] == "workq, which is not in use, is stopped"


@pytest.mark.parametrize(("started", "queues"), [("True", "ok"), ("False", "failed")])
def test_a_routing_queue_is_judged_by_where_it_leads(laptop, started, queues):
    workq = REPLIES["-Q"].replace("started = True", f"started = {started}")
    replies = {
        "-Q": workq + ROUTE.format("entry", "middle") + ROUTE.format("middle", "entry,workq"),
        "-a": REPLIES["-a"] + "     queue = workq\n",
    }

    findings = examine_pbs(laptop, replies, "--queue", "entry", expect=int(queues == "failed"))

    assert (findings["queues"]["outcome"], findings["nodes"]["detail"]) == (queues, "1 of 1 can run jobs")


@pytest.mark.parametrize(
    ("reply", "sound", "broken", "check", "outcome", "said"),
    [
        ("-B", "history_enable = True", "history_enable = False", "accounting", "warning", "no job history"),
        ("-B", "scheduling = True", "scheduling = False", "queues", "failed", "workq is not scheduled"),
        ("-B", "default_queue", "other", "queues", "failed", "no default queue"),
        ("-B", "23.06.06", "2024.1.0", "versions", "warning", "the server of 2024"),
        ("-Q", "started = True", "started = False", "queues", "failed", "workq is stopped"),
        ("-Q", "enabled = True", "enabled = False", "queues", "failed", "workq is disabled"),
        ("-a", "free", "state-unknown,down", "nodes", "failed", "node1 (state-unknown,down)"),
        ("--version", "pbs_version = 23.06.06", "Version: 6.1.3", "scheduler", "failed", "Torque"),
    ],
)
def test_a_broken_pbs_is_found(laptop, reply, sound, broken, check, outcome, said):
    findings = examine_pbs(laptop, {reply: REPLIES[reply].replace(sound, broken)})
    assert said in having(findings, outcome)[check]


@needs_chunks
def test_a_live_pbs_passes(pbs_user):
    findings = doctor(pbs_user, "--run", *ON_SITE)

    assert having(findings, "failed", "never-started") == {}
    assert set(JOB_CHECKS) - {"world-size"} <= set(having(findings, "ok"))


@pytest.mark.skipif(not find_spec("pyslurm"), reason="pyslurm must be built for the installed Slurm")
def test_a_site_is_checked_through_pyslurm(user):
    findings = doctor(user, "--run", profile='backend = "slurm"\ninterface = "pyslurm"', expect=0)
    assert {"shape", "array", "cancel", "dependency"} <= set(having(findings, "ok"))


@pytest.fixture(scope="module")
def rest_sandbox():
    require("sbatch", "slurmctld", "slurmd", "munged", "slurmrestd")
    with Sandbox.start(rest=True) as running:
        yield running


@pytest.fixture
def rest_user(rest_sandbox, home):
    someone = User(home, {})
    someone.environment["SLURM_JWT"] = rest_sandbox.token(someone.account.pw_name)
    return someone


def test_a_site_is_checked_through_slurmrestd(rest_sandbox, rest_user):
    site = ("--site", rest_sandbox.folder / "rest.toml")

    findings = doctor(rest_user, "--only", "shape", "--only", "cancel", *site)

    assert having(findings, "failed", "never-started") == {}
    assert {"scheduler", "queues", "shape", "cancel", "clean-up"} <= set(having(findings, "ok"))


def test_with_no_shared_files_no_job_is_submitted(rest_sandbox, rest_user):
    profile = (rest_sandbox.folder / "rest.toml").read_text() + f'remote_home = "{rest_user.home}"\n'

    findings = doctor(rest_user, "--run", profile=profile, expect=0)

    assert {"job-folder", *JOB_CHECKS} <= set(having(findings, "skipped"))
    assert findings["scheduler"]["outcome"] == "ok"
