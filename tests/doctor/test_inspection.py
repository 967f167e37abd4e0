"""Each check that submits nothing fails, or warns, when its subject is broken."""

import pytest

from jsdl_lrms.testing import Sandbox

from ..requirements import require
from ..sandbox.support import slurm
from .support import doctor, having, left_in_store, wrap


@pytest.fixture(scope="module")
def sandbox():
    """n3 is drained, and the queue `closed` is down."""
    require("sbatch", "slurmctld", "slurmd", "munged")
    settings = [
        "PartitionName=closed Nodes=ALL State=DOWN",
        "PartitionName=short Nodes=n1,n2 MaxTime=10 MaxNodes=1",
    ]
    with Sandbox.start(cpus=[4, 4, 4], settings=settings) as running:
        slurm(running, "scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=test")
        yield running


def test_what_is_optional_or_not_in_use_is_a_warning_and_nothing_is_submitted(user):
    findings = doctor(user, expect=0)

    warnings = having(findings, "warning")
    assert set(warnings) == {"queues", "nodes", "accounting"}
    assert warnings["queues"] == "closed, which is not in use, is down"
    assert warnings["nodes"] == "2 of 3 can run jobs, and not n3 (drained)"
    assert having(findings, "skipped") == {}
    assert user.run("squeue", "--all", "--noheader", "--states=all").stdout == ""
    assert left_in_store(user) == []


def test_a_drafted_profile_agrees_with_its_cluster(user):
    profile = user.jsdl("site", "init", "-").stdout
    assert doctor(user, profile=profile, expect=0)["profile-facts"]["outcome"] == "ok"


@pytest.mark.parametrize(
    ("check", "argv", "profile", "said"),
    [
        ("profile", [], "nodes.memry = 1", "nodes.memry: there is no such setting"),
        (
            "connection",
            [],
            'backend = "slurm"\nssh = "x"\nssh_options = ["-F", "/dev/null", "-oProxyCommand=false"]',
            "x",
        ),
        ("queues", ["--queue", "closed"], "", "closed is down"),
        ("queues", [], 'defaults.queue = "closed"', "closed is down"),
        ("queues", ["--queue", "absent"], "", "there is no queue absent"),
        ("nodes", ["--nodes", "n1,n9"], "", "no node n9"),
        ("nodes", ["--nodes", "n1,n3"], "", "n3 (drained); the jobs need 2"),
        ("nodes", ["--nodes", "3"], "", "the jobs need 3"),
        ("profile-facts", [], "queues.gone.max_nodes = 1", "no queue gone"),
        ("profile-facts", [], 'queues.short.max_wall_time = "1h"', "max_wall_time is 1h, and really 10m"),
        ("profile-facts", [], "queues.short.max_nodes = 2", "max_nodes is 2, and really 1"),
        ("profile-facts", [], "queues.short.nodes.count = 3", "count is 3, and really 2"),
        ("profile-facts", [], "nodes.cpus = 8", "nodes.cpus is 8, and really 4"),
        ("profile-facts", [], 'nodes.memory = "1T"', "nodes.memory is 1T, and really 32G"),
        ("profile-facts", [], "nodes.gpus = 1", "nodes.gpus is 1, and really 0"),
        ("profile-facts", [], 'host_groups.rack = ["n1", "n7"]', "host_groups has n7,"),
        ("profile-facts", [], 'features = {a = "fast", b = "slow"}', "the feature slow"),
        ("mpi-plugins", [], 'launchers.OpenMPI.pmi = "pmix_v1"', "needs --mpi=pmix_v1"),
        ("job-folder", [], 'job_folders = "/dev/null/jobs"', "/dev/null"),
        ("request", ["--reservation", "absent"], "", "reservation"),
    ],
)
def test_a_wrong_setting_fails_its_check(user, check, argv, profile, said):
    finding = doctor(user, *argv, profile=profile, expect=1)[check]
    assert (finding["outcome"], said in finding["detail"], bool(finding["mend"])) == ("failed", True, True), (
        finding
    )


def config(expression):
    return f'"$real" "$@" | sed -E "{expression}"; exit'


@pytest.mark.parametrize(
    ("check", "outcome", "programs", "said"),
    [
        ("scheduler", "failed", {"sinfo": "echo 'Unable to contact' >&2; exit 1"}, "Unable to contact"),
        (
            "versions",
            "warning",
            {"scontrol": config("s/^(SLURM_VERSION *=).*/\\\\1 99.11.1/")},
            "server of 99.11",
        ),
        (
            "versions",
            "warning",
            {"sinfo": config("s/^slurm.*/slurm 17.02.1/"), "scontrol": config("/^SLURM_VERSION/d")},
            "17.02 is older",
        ),
        (
            "accounting",
            "failed",
            {"scontrol": config("s/^(AccountingStorageType *=).*/\\\\1 accounting_storage\\\\/slurmdbd/")},
            "sacct failed",
        ),
        ("mpi-plugins", "warning", {"srun": "echo pmi2 none; exit"}, "openmpi needs --mpi=pmix"),
        ("job-folder", "failed", {"ln": "echo 'not supported' >&2; exit 1"}, "not supported"),
    ],
)
def test_a_broken_program_is_found(user, check, outcome, programs, said):
    for program, code in programs.items():
        wrap(user, program, code)

    finding = doctor(user, expect=int(outcome == "failed"))[check]

    assert (finding["outcome"], said in finding["detail"], bool(finding["mend"])) == (outcome, True, True), (
        finding
    )


def test_a_profile_that_promises_less_is_a_warning(user):
    assert "profile-facts" in having(doctor(user, profile="nodes.cpus = 2", expect=0), "warning")


def test_a_profile_for_untrusted_documents_is_kept_to(user):
    findings = doctor(user, "--run", profile="[untrusted]", expect=0)
    assert {"request", "shape"} <= set(having(findings, "skipped"))


def test_with_no_scheduler_on_path_the_rest_is_skipped_and_not_failed(laptop):
    findings = doctor(laptop, "--backend", "slurm", "--run", expect=1)

    assert "sbatch is not on PATH" in findings["programs"]["detail"]
    assert {findings[name]["detail"] for name in ("queues", "request", "shape")} == {
        "not checked, since `programs` failed"
    }


def test_a_store_that_cannot_be_written_fails(user):
    user.environment["JSDL_LRMS_HOME"] = str(user.write("file", "") / "store")

    findings = doctor(user, "--run", profile=f'job_folders = "{user.home}/jobs"', expect=1)

    assert list(having(findings, "failed")) == ["store"]
    assert findings["shape"]["outcome"] == "skipped"
