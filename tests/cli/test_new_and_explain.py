import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from jsdl_lrms import Client, loads
from jsdl_lrms.cli.new import new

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
