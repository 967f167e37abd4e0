"""A script's first screen tells what the job does, and its run-time can be used as it is."""

import re
import subprocess
from dataclasses import replace

import pytest

from jsdl_lrms import Application, Client, DataStaging, Job, Refused, Resources, Spmd, load, loads
from jsdl_lrms.backends.pbs.backend import Pbs
from jsdl_lrms.backends.slurm.backend import Slurm
from jsdl_lrms.compile.compiler import Compiler
from jsdl_lrms.compile.scripts import UnitScripts
from jsdl_lrms.compile.units import make_record
from jsdl_lrms.model.overrides import Overrides
from jsdl_lrms.model.site import Site
from jsdl_lrms.model.tracking import SubmitParams
from jsdl_lrms.transports.local import LocalTransport

from ..docs.pages import example
from ..requirements import require
from ..support import PROJECT, shell_job

TEMPLATES = PROJECT / "templates"


def solver(variation, **more):
    spmd = Spmd(variation=variation, processes=8, processes_per_host=4)
    application = Application(executable="./solver", arguments=["input.dat"], spmd=spmd, **more)
    return Job(application=application, resources=Resources(wall_time=3600))


@pytest.mark.parametrize(("backend", "starter"), [(Slurm, "srun .*--ntasks=8"), (Pbs, "mpiexec -n")])
@pytest.mark.parametrize("variation", ["MPI", "OpenMPI"])
def test_the_launch_line_is_on_the_first_screen(backend, starter, variation):
    job = solver(variation, output="out", environment={"A": "1"})
    job = replace(
        job,
        resources=replace(job.resources, modules=["gcc", "mpi"], queue="q", individual_physical_memory=2**30),
        data_staging=[DataStaging(file_name="input.dat", source="https://example.org/input.dat")],
    )
    compiler = Compiler(backend(Site(), LocalTransport()))
    plan = compiler.plan(job, Overrides(), strict=False, offline=True).accepted()

    script = compiler.script(plan, SubmitParams(tag="t", folder="/jobs/t", directory="/run"))

    assert re.search(rf"{starter} .* -- \./solver input\.dat", "\n".join(script.splitlines()[:40]))


def test_the_manual_shows_a_true_main():
    assert example("docs/contributing/job-script.md", "main()") in Client("slurm").script(solver("OpenMPI"))


@pytest.mark.slow
def test_the_shell_files_pass_shellcheck_as_they_are():
    require("shellcheck")
    done = subprocess.run(
        ["shellcheck", "--format=gcc", *TEMPLATES.rglob("*.sh")], capture_output=True, text=True, check=False
    )
    assert (done.stdout, done.returncode) == ("", 0)


@pytest.mark.parametrize("backend", ["slurm", "pbs"])
@pytest.mark.parametrize(
    ("job", "options"),
    [
        (shell_job("true"), {}),
        (solver("MPI"), {}),
        (replace(shell_job("true"), data_staging=[DataStaging(file_name="a", target="file:///a")]), {}),
        (load(PROJECT / "examples/checkpoint.jsdl"), {}),
        (load(PROJECT / "examples/study.jsdl"), {}),
        (load(PROJECT / "examples/sweep.jsdl"), {"workers": 2}),
        (loads("#!/bin/sh\n#SBATCH -n 2\nsrun true\n"), {}),
    ],
    ids=["plain", "mpi", "staging", "handlers", "flow", "workers", "job script"],
)
def test_a_script_lacks_no_function_of_its_back_end_that_it_calls(backend, job, options):
    """Such a call would silently get the default."""
    # They act only for a job that has a launcher, or a job script.
    guarded = {"jsdl_ran_out_of_memory", "jsdl_signal_starter"}
    parts = [file.read_text().rstrip() for file in (TEMPLATES / backend).glob("*.sh")]
    planned = Client(backend).prepare(job, offline=True, **options)._planned
    record = make_record(planned, "bcdfghjkmnpq", "/jobs", {}, offline=True)
    scripts = UnitScripts(planned, record, {})

    for unit in record.units:
        script = scripts.script(unit, scripts.params(unit, dict.fromkeys(record.by_key)))
        called = set(re.findall(r"\bjsdl_\w+\b(?!\(\))", re.sub(r"(?m)^ *#.*", "", script))) - guarded
        absent = {name for it in parts if it not in script for name in re.findall(r"(?m)^(\w+)\(\)", it)}
        assert not called & absent, unit.role


def with_runtime(code, folder):
    names = ("ending", "defaults", "standalone", "signals", "setup", "run", "stopping")
    sources = "".join(f"source '{TEMPLATES}/runtime/{name}.sh'\n" for name in names)
    script = f"{sources}source '{TEMPLATES}/local/functions.sh'\njsdl_begin\n{code}"
    return subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True, text=True, timeout=120)


def test_an_application_can_be_run_again(tmp_path):
    code = 'for code in 3 0; do jsdl_run sh -c "echo run; exit $code"; echo "$jsdl_status"; done; jsdl_finish'
    done = with_runtime(code, tmp_path)
    assert (done.stdout.split(), done.returncode) == (["run", "3", "run", "0"], 0)


def test_a_signal_in_the_instant_of_the_exit_loses_no_exit_code(tmp_path):
    application = "until grep -q sleeping /proc/$PPID/status; do :; done; kill -USR1 $PPID; exit 7"
    code = f"for _ in {{1..40}}; do jsdl_run sh -c '{application}'; echo $jsdl_status; done"
    assert with_runtime(code, tmp_path).stdout.split() == ["7"] * 40


def test_a_sites_template_that_replaces_nothing_is_refused(tmp_path):
    (tmp_path / "parts/job").mkdir(parents=True)
    (tmp_path / "parts/job/setup.sh.j2").write_text("module purge\n")
    (tmp_path / "site.toml").write_text('backend = "slurm"\ntemplates = "parts"')
    with pytest.raises(Refused, match=r"job/setup\.sh\.j2 replaces no part"):
        Client(site=tmp_path / "site.toml").script(solver("MPI"))
