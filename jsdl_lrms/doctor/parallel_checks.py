"""Checks of what a parallel job is given."""

from collections import Counter

from ..model.job import Level, Parallel
from ..model.ranges import Range
from ..planner.notes import plural
from .findings import Finding, ok, skipped
from .trial import Trial

# Nodes that share a machine, as the sandbox's do, differ only in Slurm's name for them.
# Where a login script exports HOSTNAME, a launcher can carry the first node's to the others.
_HOST = '"${SLURMD_NODENAME:-$(uname -n)}"'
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


def shape(trial: Trial) -> Finding:
    # Only Slurm tells a job its CPUs. PBS's NCPUS is the number of threads.
    code = f'echo {_HOST} "${{SLURM_CPUS_ON_NODE:-{trial.cpus}}}" >"rank-$JSDL_RANK"'
    status = trial.run(trial.job(trial.bash(code, spmd=trial.spread(trial.cpus))))
    places = [text.split() for text in of_each_rank(trial, trial.nodes * trial.cpus)]
    crowds = sorted(Counter(place[0] for place in places if place).values())
    trial.same(status, "processes on each node", crowds, [trial.cpus] * trial.nodes)
    fewest = min(int(place[-1]) if place[-1].isdecimal() else 0 for place in places)
    trial.same(status, "CPUs on a node", min(fewest, trial.cpus), trial.cpus)
    return ok(f"{plural(trial.nodes, 'node')}, with {trial.cpus} of the processes on each")


def world_size(trial: Trial) -> Finding:
    trial.folder.write("world.c", _WORLD)
    # In a job, since that has the site's modules.
    build = trial.bash("if type mpicc &>/dev/null; then mpicc world.c -o world; else echo got none; fi")
    if trial.reports(trial.run(trial.job(build))):
        return skipped("the nodes have no mpicc on PATH", "name an MPI's module with --module")
    size, spmd = trial.nodes * trial.cpus, trial.spread(trial.cpus, variation="MPI")
    status = trial.run(trial.job(trial.bash("", executable="./world", arguments=[], spmd=spmd)))
    worlds = [" of ".join(reversed(words)) for words in trial.reports(status)]
    trial.same(status, "ranks that were heard in each world", worlds, [f"{size} of {size}"])
    return ok(f"one MPI world of {size}, on {plural(trial.nodes, 'node')}")


def threads(trial: Trial) -> Finding:
    if trial.cpus < 2:
        return skipped("a node has only one CPU")
    # nproc would print OMP_NUM_THREADS.
    code = 'echo "${OMP_NUM_THREADS-unset}" "$(unset "${!OMP_@}"; nproc)" "$(nproc --all)" >"rank-$JSDL_RANK"'
    status = trial.run(trial.job(trial.bash(code, spmd=trial.spread(threads=2))))
    ranks = [text.split() for text in of_each_rank(trial, trial.nodes)]
    trial.same(
        status,
        "OMP_NUM_THREADS of each process",
        [" ".join(words[:1]) for words in ranks],
        ["2"] * trial.nodes,
    )
    if any(words[1:2] == ["1"] != words[2:] for words in ranks):
        mend = "look at the scheduler's binding, and at defaults.binding in the profile"
        raise trial.failure(status, "a process's 2 threads are bound to one CPU", mend)
    return ok("each process is told 2 threads, and may use 2 CPUs")


def moldable(trial: Trial) -> Finding:
    if trial.nodes < 2:
        return skipped("there is only one node to choose")
    parallel = Parallel(type="other", levels=[Level(parallelism=Range.between(1, trial.nodes))])
    application = trial.bash(f'echo {_HOST} >"rank-$JSDL_RANK"', parallel=parallel)
    status = trial.run(trial.job(application, individual_cpu_count=1))
    # Beside the other jobs it may get any size.
    hosts = set(of_each_rank(trial, trial.nodes)) - {""}
    trial.same(status, "nodes that ran a process", len(hosts), status.nodes)
    trial.same(status, "processes", status.processes, status.nodes)
    return ok(f"a range of 1 to {trial.nodes} nodes ran on all that it was given")


def of_each_rank(trial: Trial, ranks: int) -> list[str]:
    """A file for each, since lines that several nodes append to one file can be lost."""
    return [trial.folder.read(f"rank-{rank}") or "" for rank in range(ranks)]
