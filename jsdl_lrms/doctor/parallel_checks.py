"""Checks of what a parallel job is given."""

from collections import Counter

from .. import Level, Parallel, Range, Refused
from ..plugin_api import Finding, plural
from .probe import Probe

_WORLD = r"""#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int rank, size, one = 1, heard;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(&one, &heard, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("got %d %d\n", size, heard);
    return MPI_Finalize();
}
"""
_BUILD_MEND = "see that mpicc can build a program on the nodes, or name another MPI's module with --module"
# Open MPI's words.
_REFUSES_ROOT = "attempt to run as root"


def shape(probe: Probe) -> Finding:
    scheduler = probe.site.scheduler
    code = f'echo "{scheduler.node_name}" "{scheduler.granted_cpus or probe.cpus}" >"rank-$JSDL_RANK"'
    status = probe.run(probe.job(probe.bash(code, spmd=probe.spread(probe.cpus))))
    places = [text.split() for text in probe.of_each_rank(probe.nodes * probe.cpus)]
    counts = sorted(Counter(place[0] for place in places if place).values())
    probe.same(status, "processes on each node", counts, [probe.cpus] * probe.nodes)
    fewest = min(int(place[-1]) if place[-1].isdecimal() else 0 for place in places)
    probe.same(status, "CPUs on a node", min(fewest, probe.cpus), probe.cpus)
    return Finding.ok(f"{plural(probe.nodes, 'node')}, with {probe.cpus} of the processes on each")


def world_size(probe: Probe) -> Finding:
    probe.folder.write("world.c", _WORLD)
    # In a job, since that has the site's modules.
    build = probe.bash("if type mpicc &>/dev/null; then mpicc world.c -o world; else echo got none; fi")
    if probe.reports(probe.run(probe.job(build), mend=_BUILD_MEND)):
        return Finding.skipped("the nodes have no mpicc on PATH", "name an MPI's module with --module")
    size, spmd = probe.nodes * probe.cpus, probe.spread(probe.cpus, variation="MPI")
    (status,) = probe.wait(
        probe.submit(probe.job(probe.bash("", executable="./world", arguments=[], spmd=spmd)))
    )
    if status.exit_code and any(_REFUSES_ROOT in line for line in probe.lines(status, "stderr")):
        return Finding.warning("not tried, since mpiexec refuses root", "run the doctor as an ordinary user")
    settings = "`pmi` or `command`" if probe.site.backend.capabilities.starts_processes else "`command`"
    mend = f"give the MPI's launcher, in the profile, the {settings} that it was built for"
    probe.expect(status, mend=mend)
    worlds = [" of ".join(reversed(words)) for words in probe.reports(status)]
    probe.same(status, "ranks that were heard in each world", worlds, [f"{size} of {size}"], mend)
    return Finding.ok(f"one MPI world of {size}, on {plural(probe.nodes, 'node')}")


def threads(probe: Probe) -> Finding:
    if probe.cpus < 2:
        return Finding.skipped("a node has only one CPU")
    # nproc would print OMP_NUM_THREADS.
    code = 'echo "${OMP_NUM_THREADS-unset}" "$(unset "${!OMP_@}"; nproc)" "$(nproc --all)" >"rank-$JSDL_RANK"'
    status = probe.run(probe.job(probe.bash(code, spmd=probe.spread(threads=2))))
    ranks = [text.split() for text in probe.of_each_rank(probe.nodes)]
    probe.same(
        status,
        "OMP_NUM_THREADS of each process",
        [" ".join(words[:1]) for words in ranks],
        ["2"] * probe.nodes,
    )
    if any(words[1:2] == ["1"] != words[2:] for words in ranks):
        mend = "look at the scheduler's binding, and at defaults.binding in the profile"
        raise probe.failure(status, "a process's 2 threads are bound to one CPU", mend)
    return Finding.ok("each process is told 2 threads, and may use 2 CPUs")


def moldable(probe: Probe) -> Finding:
    least = probe.site.least(probe.target.queue)
    if probe.nodes <= least:
        return Finding.skipped("there is only one number of nodes to choose")
    parallel = Parallel(type="other", levels=[Level(parallelism=Range.between(least, probe.nodes))])
    application = probe.bash(f'echo "{probe.site.scheduler.node_name}" >"rank-$JSDL_RANK"', parallel=parallel)
    try:
        status = probe.run(probe.job(application, individual_cpu_count=1))
    except Refused as refused:
        # A fault of an element is a limit of the interface in use, and not the scheduler's verdict.
        if not all(fault.element for fault in refused.faults):
            raise
        return Finding.skipped(f"such a job cannot be asked for here: {refused.faults[0].cause}")
    # Beside the other jobs it may get any size.
    hosts = set(probe.of_each_rank(probe.nodes)) - {""}
    probe.same(status, "nodes that ran a process", len(hosts), status.nodes)
    probe.same(status, "processes", status.processes, status.nodes)
    return Finding.ok(f"a range of {least} to {probe.nodes} nodes ran on all that it was given")
