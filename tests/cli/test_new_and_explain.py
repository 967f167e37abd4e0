import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from jsdl_lrms import Client, Resources, loads
from jsdl_lrms.cli.new import new
from jsdl_lrms.model.vocabulary import EXTENSION_LISTS, EXTENSION_VALUES

from ..support import PROJECT


def made(*argv):
    result = CliRunner().invoke(new, argv, catch_exceptions=False)
    return loads(result.stdout_bytes, strict=True)


@pytest.mark.parametrize(
    ("options", "summary"),
    [
        ("", "1 node of 1 CPU; 1 process with 1 thread"),
        ("--threads 8", "1 node of 8 CPUs; 1 process with 8 threads"),
        ("--nodes 3 --processes 6 --threads 4", "3 nodes of 8 CPUs; 6 processes with 4 threads, 2 to a node"),
        (
            "--nodes 2-8 --processes-per-node 2",
            "2 to 8 nodes of 2 CPUs; 4 to 16 processes with 1 thread, 2 to a node",
        ),
        (
            "--processes 2,4,8 --cpus-per-node 2 --mpi mpich",
            "1 to 2, 4 nodes of 2 CPUs; 2, 4, 8 processes with 1 thread, 2 to a node",
        ),
    ],
)
def test_new_makes_the_shape_that_was_typed(options, summary):
    report = Client("slurm").explain(made(*options.split(), "--", "a"))
    assert (report.summary, report.faults) == (summary, ())


def test_new_keeps_the_commands_own_options():
    job = made("--memory", "1.5G", "--walltime", "1h30m", "--env", "A=b=c", "ls", "--help", "", "--nodes")
    assert (job.application.arguments, job.application.environment) == (
        ("--help", "", "--nodes"),
        {"A": "b=c"},
    )
    assert (str(job.resources.individual_physical_memory), job.resources.wall_time) == (
        "at least 1610612736",
        5400,
    )


def test_what_new_prints_runs(user):
    xml = user.jsdl("new", "--threads", "3", "--output", "out", "--", "printenv", "OMP_NUM_THREADS").stdout
    user.run("jsdl-submit", "--wait", "-", stdin=xml)
    assert (user.home / "out").read_text() == "3\n"


def test_explain_needs_no_scheduler_and_gives_each_element_its_line(laptop):
    example = PROJECT / "examples/hybrid.jsdl"
    report = json.loads(laptop.jsdl("explain", "--backend", "slurm", "--json", example).stdout)
    table = laptop.jsdl("explain", "--backend", "slurm", example).stdout.splitlines()[3:]

    lines = example.read_text().splitlines()
    assert len(report["entries"]) == len(table) == 10
    for entry, row in zip(report["entries"], table, strict=True):
        assert f"{entry['element']}>" in lines[entry["line"] - 1]
        assert row.split()[:2] == [str(entry["line"]), entry["element"]]
        assert entry["fate"] in row


def test_importing_starts_nothing_and_loads_nothing_heavy():
    code = "import sys, threading, jsdl_lrms.cli.main\n"
    code += "print(threading.active_count(), *{'lxml', 'jinja2', 'rich'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"


def test_new_can_state_every_one_of_our_elements():
    ours = {*EXTENSION_VALUES.values(), *EXTENSION_LISTS.values()}
    assert ours - {option.name for option in new.params} == set()

    job = made(
        *("--qos=high", "--reservation=r", "--constraint=a&b", "--gpus-per-process=1", "--gpu-type=a100"),
        *("--threads-per-core=2", "--binding=cores", "--rerunnable", "--resize-signal=USR2", "--malleable"),
        *("--wrapper=env 'A=b c'", "--scheduler-option=--nice=5", "--launcher-option=--label", "-n2-4", "a"),
    )
    assert job.application.parallel.levels[0].malleable
    assert job.resources == Resources(
        qos="high",
        reservation="r",
        constraint="a&b",
        gpus_per_process=1,
        gpu_type="a100",
        threads_per_core=2,
        binding="cores",
        rerunnable=True,
        resize_signal="USR2",
        wrapper=["env", "A=b c"],
        scheduler_options=["--nice=5"],
        launcher_options=["--label"],
    )


@pytest.mark.parametrize(
    ("sbatch", "ours"),
    [
        ("-N 2 -n 4 -c 3", "--nodes 2 --processes 4 --threads 3"),
        ("-p short -A p7 -J run", "--queue short --account p7 --name run"),
        ("-n 1 -c 3", "--threads 3"),
        ("-x n[1-2],m1 -x k", "--exclude n1 --exclude n2 --exclude m1 --exclude k"),
        ("--mem 4000", "--memory 4000M"),
        ("--mem=4G", "--memory 4G"),
        ("--gres gpu", "--gpus 1"),
        ("--gres=gpu:2", "--gpus 2"),
        ("--gres gpu:2080ti:2", "--gpus 2 --gpu-type 2080ti"),
        ("-t 30", "--walltime 30m"),
        ("-t 1:30", "--walltime 90s"),
        ("--time=1:30:00", "--walltime 90m"),
        ("--time=1-12", "--walltime 36h"),
        ("--time=1-0:30", "--walltime 1d30m"),
    ],
)
def test_new_takes_the_spellings_of_sbatch(sbatch, ours):
    assert made(*sbatch.split(), "a") == made(*ours.split(), "a")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--mem 1G --memory 2G", "--memory and --mem disagree"),
        ("--gpus 1 --gres gpu:2", "--gpus and --gres disagree"),
        ("--mem 0", "all of a node's memory"),
        ("-t UNLIMITED", "write minutes"),
        ("-t 0", "is not a time limit"),
        ("-a 1-9%2", "as --max-running"),
        ("-N 0", "--nodes must be at least 1"),
    ],
)
def test_new_refuses_what_is_unclear(options, said):
    result = CliRunner().invoke(new, [*options.split(), "a"])
    assert (result.exit_code, result.stdout, said in result.stderr) == (2, "", True)


def test_a_time_with_no_unit_is_said_to_be_seconds():
    assert "30 is read as seconds" in CliRunner().invoke(new, ["--walltime", "30", "a"]).stderr
    assert CliRunner().invoke(new, ["--walltime", "30s", "a"]).stderr == ""
