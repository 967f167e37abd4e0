"""What users do every day, on each awkward site."""

import json
import sys
from collections import Counter

import pytest

from jsdl_lrms import Application, Job, Resources, Spmd, Sweep
from jsdl_lrms.testing.sandbox.presets import PRESETS

from ...doctor.support import doctor, having, wrap
from ...support import PROJECT, shell_job
from .support import SITES

# In a pytest of its own, because PrivateData does not bind root.
CONTRACT = """
import pytest
from jsdl_lrms import Client
from jsdl_lrms.testing.contract import Contract

class TestSite(Contract):
    launcher, postponement = "other", "--begin=now+3600"

    @pytest.fixture
    def client(self):
        with Client() as client:
            yield client

    @pytest.fixture
    def work_folder(self, tmp_path):
        return tmp_path
"""
WHAT_IT_GOT = """
echo "$SLURM_JOB_ACCOUNT" "$SLURM_JOB_QOS" "$SLURM_JOB_PARTITION"
echo "$SLURM_JOB_NUM_NODES" "$SLURM_JOB_CPUS_PER_NODE" "$SLURM_MEM_PER_NODE"
! type greet >/dev/null 2>&1 || greet
"""
# What a user has done in the shell before submitting.
SHELL = 'export SBATCH_ACCOUNT=chemistry; [[ ! $BASH_ENV ]] || module load greeter || exit; exec "$@"'


def in_shell(user, *argv):
    return user.run("bash", "-c", SHELL, "bash", *argv).stdout


def plain_sbatch(user, site, code, *options):
    in_shell(user, "sbatch", "--wait", "--output=plain", *SITES[site].options, *options, f"--wrap={code}")
    return (user.home / "plain").read_text()


def through_jsdl(user, job):
    in_shell(user, "jsdl", "submit", "--wait", user.save(job))
    return (user.home / "ours").read_text()


def statuses(user, document, expect):
    lines = user.jsdl("submit", "--wait", "--json", document, expect=expect).stdout.splitlines()
    return list(map(json.loads, lines))


def test_the_sites_have_every_preset():
    assert {name for site in SITES.values() for name in site.presets} == set(PRESETS)


def test_the_contract_suite_passes(user):
    pytest = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--basetemp=tmp")
    user.run(*pytest, user.write("test_contract.py", CONTRACT), timeout=800)


def test_a_job_gets_what_plain_sbatch_gives(user, site):
    resources = Resources(wall_time=120, individual_physical_memory=8 * 2**30)

    ours = through_jsdl(user, shell_job(WHAT_IT_GOT, resources, output="ours"))

    assert ours == plain_sbatch(user, site, WHAT_IT_GOT, "--nodes=1", "--time=2", "--mem=8G")
    assert ours.startswith("chemistry ")
    assert ("hello from " in ours) == ("lmod" in SITES[site].presets)


def test_mpi_forms_the_world_that_plain_srun_does(user, site, hello):
    program = str(hello["openmpi"])
    spmd = Spmd(variation="OpenMPI", processes=4, processes_per_host=2, threads=1)
    job = Job(application=Application(executable=program, spmd=spmd, output="ours"))
    shape = ("--nodes=2", "--ntasks-per-node=2", "--time=2")

    outputs = through_jsdl(user, job), plain_sbatch(user, site, f"srun --mpi=pmix {program}", *shape)

    for lines in map(str.splitlines, outputs):
        assert sorted(line.partition(" on ")[0] for line in lines) == [f"rank {n} of 4" for n in range(4)]
        assert list(Counter(line.split()[5] for line in lines).values()) == [2, 2]


def test_each_member_of_a_sweep_has_its_own_ending(user):
    code = "echo {index} >out-{index}; exit $(({index} == 4 ? 3 : 0))"

    members = statuses(user, user.save(Sweep(shell_job(code), range(1, 7))), expect=1)

    assert [each["exit_code"] for each in members] == [0, 0, 0, 3, 0, 0]
    assert [each["reason"] or each["state"] for each in members[2:5]] == ["finished", "exit-code", "finished"]
    assert [(user.home / f"out-{n}").read_text() for n in range(1, 7)] == [f"{n}\n" for n in range(1, 7)]


def test_a_flow_goes_on_after_a_handler_has_replaced_a_job(user):
    jobs = {each["name"]: each for each in statuses(user, PROJECT / "examples/flow.jsdl", expect=0)}

    assert {name: each["reason"] or each["state"] for name, each in jobs.items()} == {
        "radar": "finished",
        "gauges": "exit-code",
        "archive": "finished",
        "report": "finished",
    }
    assert user.jsdl("logs", jobs["report"]["id"]).stdout == "radar: 4 mm\narchive: 3 mm\n"


def test_the_doctor_passes_it(user, site):
    wrap(user, "sbatch", '"$real" "$@" 2> >(tee -a ~/sbatch-said >&2); exit')

    findings = doctor(user, "--run")

    assert having(findings, "failed", "never-started") == {}
    assert {"shape", "world-size", "array", "dependency", "cancel"} <= set(having(findings, "ok"))
    assert SITES[site].habit in " ".join(f"{row['detail']} {row['note']}" for row in findings.values())
    assert "SubmitJobLimit" not in (user.home / "sbatch-said").read_text()


@pytest.mark.parametrize("site", ["caching"], indirect=True)
def test_output_that_was_asked_for_before_the_job_started_shows_once_it_has_ended(user):
    id = user.submit(shell_job("echo late", Resources(scheduler_options=["--begin=now+3600"])))
    assert user.jsdl("logs", id).stdout == ""

    user.run("scontrol", "update", f"JobId={user.status(id)['native_id']}", "StartTime=now")

    assert (user.wait(id)["state"], user.jsdl("logs", id).stdout) == ("finished", "late\n")
