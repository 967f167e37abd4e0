"""Two processes with more threads than their node has cores: plain against malleable.

The two documents differ only in malleable="true". In place of the paper's NAS BT-MZ, each MPI process makes
3,000 OpenMP sweeps over a 512 x 512 grid, with a reduction after each. Each case runs three times, and must
give the same checksum.
"""

import os
import subprocess
from collections import defaultdict
from statistics import median

from jsdl_lrms import Application, Job, Level, Parallel, Resources

from .bench import FOLDER, cluster, output_of, plot

PROCESSES, THREADS, SWEEPS, ROUNDS = 2, (1, 4, 16), 3000, 3


def real_cores() -> int:
    rows = subprocess.check_output(["lscpu", "--parse=CPU,SOCKET,CORE"], text=True).splitlines()
    places = (row.split(",", 1) for row in rows if not row.startswith("#"))
    return len({core for cpu, core in places if int(cpu) in os.sched_getaffinity(0)})


def job(threads: int, cores: int, *, malleable: bool) -> Job:
    levels = [Level(parallelism=PROCESSES), Level(parallelism=threads, malleable=malleable)]
    parallel = Parallel(type="mpi_openmp", levels=levels)
    return Job(
        application=Application(executable="zones", arguments=[str(SWEEPS)], parallel=parallel),
        resources=Resources(total_resource_count=1, individual_cpu_count=cores),
    )


def main() -> None:
    cores = real_cores()
    # The last case must ask for more threads than there are cores, on a large machine too.
    counts = THREADS if cores < PROCESSES * THREADS[-1] else (*THREADS, 2 * cores)
    seconds: dict[str, dict[int, list[float]]] = {"plain": defaultdict(list), "malleable": defaultdict(list)}
    teams, checksums = defaultdict(set), set()
    with cluster([cores]) as client:
        subprocess.run(["mpicc.openmpi", "-O2", "-fopenmp", FOLDER / "zones.c", "-o", "zones"], check=True)
        for _ in range(ROUNDS):
            for threads in counts:
                for kind, times in seconds.items():
                    submission = client.submit(job(threads, cores, malleable=kind == "malleable"))
                    taken, team, checksum = output_of(client, submission).split()
                    times[threads].append(float(taken))
                    teams[kind, threads].add(team)
                    checksums.add(checksum)
    if len(checksums) != 1:
        raise SystemExit(f"the runs disagree on the result: {checksums}")

    print(f"{cores} cores\n")
    print("| Threads asked | Plain team | Malleable team | Plain (s) | Malleable (s) | Plain / malleable |")
    for threads in counts:
        plain, malleable = (median(times[threads]) for times in seconds.values())
        had = " | ".join(", ".join(sorted(teams[kind, threads], key=int)) for kind in seconds)
        print(f"| {threads} | {had} | {plain:.2f} | {malleable:.2f} | {plain / malleable:.2f} |")
    title = f"{PROCESSES} processes on a node of {cores} cores"
    plot("malleable", title, "threads asked for each process", {"time in the kernel (s)": seconds})


if __name__ == "__main__":
    main()
