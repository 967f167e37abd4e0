"""Each check that submits nothing fails, or warns, when its subject is broken."""

import pytest

from jsdl_lrms.testing import Sandbox

from ..requirements import require
from ..testing.sandbox.support import slurm
from .support import assert_found, doctor, having, left_in_store, wrap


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
    assert warnings["nodes"] == "2 of 3 can run jobs, and not n3 (drained: test)"
    assert having(findings, "skipped") == {}
    assert user.run("squeue", "--all", "--noheader", "--states=all").stdout == ""
    assert left_in_store(user) == []


def test_a_drafted_profile_agrees_with_its_cluster(user):
    profile = user.jsdl("site", "init", "-").stdout
    assert doctor(user, profile=profile, expect=0)["profile-facts"]["outcome"] == "ok"


WRONG_PROFILE = """
defaults.queue = "closed"
queues.gone.max_nodes = 1
queues.short = {max_wall_time = "1h", max_nodes = 2, nodes.count = 3}
nodes = {cpus = 8, memory = "1T", gpus = 1}
host_groups.rack = ["n1", "n7"]
features = {a = "fast", b = "slow"}
launchers.OpenMPI.pmi = "pmix_v1"
job_folders = "/dev/null/jobs"
"""
NO_SSH = 'backend = "slurm"\nssh = "x"\nssh_options = ["-F", "/dev/null", "-oProxyCommand=false"]'


@pytest.mark.parametrize(
    ("argv", "profile", "said"),
    [
        ([], "nodes.memry = 1", {"profile": ["nodes.memry: there is no such setting"]}),
        ([], NO_SSH, {"connection": ["x"]}),
        (
            ["--queue", "closed", "--nodes", "n1,n9"],
            "",
            {"queues": ["closed is down"], "nodes": ["no node n9"]},
        ),
        (["--nodes", "n1,n3"], "", {"nodes": ["n3 (drained: test); the jobs need 2"]}),
        (
            ["--nodes", "3", "--reservation", "absent"],
            "",
            {"nodes": ["the jobs need 3"], "request": ["reservation"]},
        ),
    ],
)
def test_a_wrong_setting_fails_its_check(user, argv, profile, said):
    assert_found(doctor(user, *argv, profile=profile, expect=1), "failed", **said)


@pytest.mark.parametrize(
    ("argv", "profile", "cause", "said"),
    [
        (["--queue=absent"], "", "queues", "there is no queue absent"),
        (["--queue=absent", "--nodes=n1"], "", "queues", "there is no queue absent"),
        ([], 'defaults.queue = "absent"', "queues", "there is no queue absent"),
        (["--queue=closed"], "", "queues", "closed is down"),
        (["--nodes=3"], "", "nodes", "the jobs need 3"),
        (["--nodes=n3"], "", "node:n3", "it is drained: test"),
        (["--only=world-size"], 'launchers.OpenMPI.pmi = "pmix_v1"', "mpi-plugins", "pmix_v1"),
    ],
)
def test_one_cause_is_one_failure_and_no_job_is_sent_in_vain(user, argv, profile, cause, said):
    wrap(user, "sbatch", "[[ $* == *--test-only* ]] || exit 1")

    findings = doctor(user, "--run", *argv, profile=profile, expect=1)

    assert list(having(findings, "failed", "never-started")) == [cause]
    assert said in findings[cause]["detail"]
    assert findings["world-size"]["detail"] == f"not checked, since `{cause}` failed"


def test_a_missing_queue_does_not_hold_up_another(user):
    findings = doctor(user, "--queue=main", "--queue=absent", expect=1)

    assert (list(having(findings, "failed")), findings["request@main"]["outcome"]) == (["queues"], "ok")


@pytest.mark.parametrize("nodes", ["all", "n1", "2"])
def test_without_run_it_says_that_no_node_was_tried(user, nodes):
    findings = doctor(user, "--nodes", nodes, expect=0)

    assert_found(findings, "skipped", nodes_tried=["no node was tried"])


def test_all_that_is_wrong_in_a_profile_is_found_at_once(user):
    assert_found(
        doctor(user, profile=WRONG_PROFILE, expect=1),
        "failed",
        queues=["closed is down"],
        mpi_plugins=["needs --mpi=pmix_v1"],
        job_folder=["/dev/null"],
        profile_facts=[
            "no queue gone",
            "max_wall_time is 1h, and really 10m",
            "max_nodes is 2, and really 1",
            "count is 3, and really 2",
            "nodes.cpus is 8, and really 4",
            "nodes.memory is 1T, and really 32G",
            "nodes.gpus is 1, and really 0",
            "host_groups has n7,",
            "the feature slow",
        ],
    )


def config(expression):
    return f'"$real" "$@" | sed -E "{expression}"; exit'


@pytest.mark.parametrize(
    ("outcome", "programs", "said"),
    [
        ("failed", {"sinfo": "echo 'Unable to contact' >&2; exit 1"}, {"scheduler": ["Unable to contact"]}),
        (
            "warning",
            {"scontrol": config("s/^(SLURM_VERSION *=).*/\\\\1 99.11.1/"), "srun": "echo pmi2 none; exit"},
            {"versions": ["server of 99.11"], "mpi-plugins": ["openmpi needs --mpi=pmix"]},
        ),
        (
            "warning",
            {"sinfo": config("s/^slurm.*/slurm 17.02.1/"), "scontrol": config("/^SLURM_VERSION/d")},
            {"versions": ["17.02 is older"]},
        ),
        (
            "failed",
            {
                "scontrol": config("s/^(AccountingStorageType *=).*/\\\\1 accounting_storage\\\\/slurmdbd/"),
                "ln": "echo 'not supported' >&2; exit 1",
            },
            {"accounting": ["sacct failed"], "job-folder": ["not supported"]},
        ),
    ],
)
def test_a_broken_program_is_found(user, outcome, programs, said):
    for program, code in programs.items():
        wrap(user, program, code)

    assert_found(doctor(user, expect=int(outcome == "failed")), outcome, **said)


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


@pytest.mark.parametrize(("profile", "folder"), [('job_folders = "{}/jobs"', "ok"), ("", "skipped")])
def test_a_store_that_cannot_be_written_fails(user, profile, folder):
    user.environment["JSDL_LRMS_HOME"] = str(user.write("file", "") / "store")

    findings = doctor(user, "--run", profile=profile.format(user.home), expect=1)

    assert list(having(findings, "failed")) == ["store"]
    assert (findings["job-folder"]["outcome"], findings["shape"]["outcome"]) == (folder, "skipped")
