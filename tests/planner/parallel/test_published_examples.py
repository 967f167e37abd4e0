"""The examples of the SPMD standard (GFD.115) and of the paper that proposes parallel levels."""

import shutil

import pytest

from ...support import document
from .support import MPI, finished, occupy, own_lines, queued, reported, size


def spmd(counts):
    streams = "<posix:Input>input.dat</posix:Input><posix:Output>output.dat</posix:Output>"
    return (
        f"<spmd:SPMDApplication><posix:Executable>a.out</posix:Executable>{streams}{counts}"
        f"<spmd:SPMDVariation>\n  {MPI}\n</spmd:SPMDVariation></spmd:SPMDApplication>"
    )


def count(name, value):
    return f"<spmd:{name}>{value}\n</spmd:{name}>"


def exact(name, value):
    return f"<{name}><Exact>{value}.0</Exact></{name}>"


EIGHT, ONE_A_HOST = count("NumberOfProcesses", 8), count("ProcessesPerHost", 1)
EVERY_CPU = '<spmd:NumberOfProcesses actualTotalCPUCount="true" xsi:nil="true"></spmd:NumberOfProcesses>'
THREAD_A_CPU = '<spmd:ThreadsPerProcess actualIndividualCPUCount="true">\n</spmd:ThreadsPerProcess>'
FOUR_HOSTS = exact("TotalResourceCount", 4)
# The counts, the resources, (processes, threads) on each host, and the CPUs that Slurm allocates.
STANDARD = {
    "5.1.7 and 5.2.7 first": (EIGHT, "", [(8, 1)], 8),
    "5.2.7 second": (EIGHT, exact("TotalCPUCount", 8), [(8, 1)], 8),
    "5.2.7 third": (EVERY_CPU, "", [(1, 1)], 1),
    "5.3.7 first": (ONE_A_HOST, exact("TotalResourceCount", 8), [(1, 1)] * 8, 8),
    "5.3.7 second": (EIGHT + ONE_A_HOST, "", [(1, 1)] * 8, 8),
    "5.4.7 first": (
        count("NumberOfProcesses", 4) + ONE_A_HOST + count("ThreadsPerProcess", 2),
        FOUR_HOSTS,
        [(1, 2)] * 4,
        8,
    ),
    "5.4.7 second": (
        ONE_A_HOST + THREAD_A_CPU,
        exact("IndividualCPUCount", 4) + FOUR_HOSTS,
        [(1, 4)] * 4,
        16,
    ),
    "appendix B": (
        count("NumberOfProcesses", 4) + count("ProcessesPerHost", 2),
        exact("IndividualCPUCount", 2) + exact("TotalResourceCount", 2),
        [(2, 1)] * 2,
        4,
    ),
}


@pytest.mark.parametrize(("counts", "resources", "hosts", "cpus"), STANDARD.values(), ids=STANDARD)
def test_the_standard(wide_user, hello, counts, resources, hosts, cpus):
    shutil.copy(hello["openmpi"], wide_user.home / "a.out")
    wide_user.write("input.dat", "")

    status = finished(wide_user, document(spmd(counts), resources))

    assert reported((wide_user.home / "output.dat").read_text()) == hosts
    assert queued(wide_user, status["native_id"], "%C") == str(cpus)


def levels(first, second):
    return f"""<par:ParallelApplication><par:ApplType> mpi_openmp </par:ApplType><par:Levels> 2 </par:Levels>
        <par:LevelDescription level="1">{first}</par:LevelDescription>
        <par:LevelDescription level="2" malleable="true">{second}</par:LevelDescription>
        </par:ParallelApplication>"""


def program(environment=""):
    return f"""<posix:POSIXApplication><posix:Executable>
          scripts/solve
        </posix:Executable><posix:Output>out</posix:Output><posix:Error>err</posix:Error>{environment}
        </posix:POSIXApplication>"""


def after_the_description(elements, resources=""):
    """The paper has no Application, and puts what belongs there outside JobDescription."""
    text = document("", resources, "<JobName>zones BT</JobName>").replace("<Application></Application>", "")
    return text.replace("</JobDescription>", f"</JobDescription>{elements}")


@pytest.fixture
def solve(user, hello):
    """Runs a document. The ceiling is noted apart, since a dynamic team may stay below it."""
    (user.home / "scripts").mkdir()
    user.write(
        "scripts/solve",
        f'#!/bin/sh\necho "$OMP_NUM_THREADS $OMP_DYNAMIC" >&2\nexec {hello["openmpi"]}\n',
        0o755,
    )

    def run(text):
        status = finished(user, text)
        told = set(own_lines((user.home / "err").read_text()))
        return size(status), told, (user.home / "out").read_text()

    return run


@pytest.mark.parametrize(("busy", "nodes", "threads"), [(0, 4, 4), (3, 1, 1)])
def test_the_two_level_example_of_the_paper(user, solve, busy, nodes, threads):
    parallel = levels(
        "<par:Parallelism><LowerBoundedRange>4.0</LowerBoundedRange></par:Parallelism>"
        "<par:Topology>unrestricted</par:Topology>",
        "<par:Parallelism><UpperBoundedRange>16.0</UpperBoundedRange></par:Parallelism>"
        "<par:Topology>power2</par:Topology>",
    )
    if busy:
        occupy(user, busy)

    granted, told, output = solve(document(program() + parallel))

    # At least 4 is capped at 16, and processes come before threads.
    assert (granted, told) == ((nodes, 16, threads), {f"{threads} true"})
    assert all(f"rank {rank} of 16 " in output for rank in range(16))


def test_the_plain_document_of_the_paper_starts_once(user):
    (user.home / "scripts").mkdir()
    user.write("scripts/solve", '#!/bin/sh\necho "$((OMP_NUM_THREADS)) threads, $(ulimit -t) s"\n', 0o755)
    threads = '<posix:Environment name="OMP_NUM_THREADS">16\n</posix:Environment>'
    text = after_the_description(program(threads), "<TotalCPUTime><exact>2.0</exact></TotalCPUTime>")

    status = user.outcome(text, "--backend", "slurm")

    assert (status["state"], size(status)) == ("finished", (1, 1, 16))
    assert (user.home / "out").read_text() == "16 threads, 2 s\n"


def test_the_extended_document_of_the_paper(solve):
    parallel = levels(*(f"<par:Parallelism><exact>{n}.0</exact></par:Parallelism>" for n in (2, 16)))

    granted, told, output = solve(after_the_description(program() + parallel))

    assert (granted, told) == ((2, 2, 16), {"16 true"})
    assert [processes for processes, _ in reported(output)] == [1, 1]
