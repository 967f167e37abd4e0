"""Time to start, and to finish, on a busy cluster: a rigid job against a moldable one.

Another job fills up to three of four nodes for 4 s. Then comes a job that needs exactly four nodes, or one
that takes one to four. Its work is 6 node-seconds of sleep, which stands for a program that scales perfectly.
Times count from the call to `submit`, and each case runs twice.
"""

import subprocess
import time
from collections import defaultdict
from statistics import median

from jsdl_lrms import Application, Client, Job, Range, Resources, Spmd

from .bench import cluster, output_of, plot

NODES, BUSY_SECONDS, NODE_SECONDS, ROUNDS = 4, 4, 6, 2
SIZES = {"rigid": Range.exact(NODES), "moldable": Range.between(1, NODES)}
# Stands for work that scales perfectly, without loading the machine that the nodes share.
WORK = f"date +%s.%N; sleep $(({NODE_SECONDS}000 / JSDL_NODES))e-3; date +%s.%N"


def occupy(nodes: int) -> None:
    """Returns once another job has filled these nodes."""
    subprocess.run(
        ["sbatch", "--quiet", "--exclusive", f"--nodes={nodes}", f"--wrap=sleep {BUSY_SECONDS}"], check=True
    )
    while not subprocess.check_output(["squeue", "--noheader", "--states=running"]):
        time.sleep(0.02)


def trial(client: Client, sizes: Range, busy: int) -> tuple[float, float, int]:
    """Seconds from submission to the first process's start and to the last one's end, and the nodes used."""
    spmd = Spmd(variation="other", processes_per_host=1)
    application = Application(executable="bash", arguments=["-c", WORK], spmd=spmd)
    job = Job(application=application, resources=Resources(total_resource_count=sizes))
    if busy:
        occupy(busy)
    submitted = time.time()
    moments = [float(line) - submitted for line in output_of(client, client.submit(job)).split()]
    while subprocess.check_output(["squeue", "--noheader"]):
        time.sleep(0.05)
    return min(moments), max(moments), len(moments) // 2


def main() -> None:
    starts, ends = ({kind: defaultdict(list) for kind in SIZES} for _ in range(2))
    granted = defaultdict(set)
    with cluster([1] * NODES) as client:
        for _ in range(ROUNDS):
            for busy in range(NODES):
                for kind, sizes in SIZES.items():
                    start, end, nodes = trial(client, sizes, busy)
                    starts[kind][busy].append(start)
                    ends[kind][busy].append(end)
                    granted[kind, busy].add(nodes)

    print("| Busy nodes | Moldable got | Start, rigid (s) | Start, moldable (s) | Ratio ", end="")
    print("| End, rigid (s) | End, moldable (s) | Ratio |")
    for busy in range(NODES):
        pairs = ([median(times[kind][busy]) for kind in SIZES] for times in (starts, ends))
        cells = (f"{rigid:.1f} | {moldable:.1f} | {rigid / moldable:.2f}" for rigid, moldable in pairs)
        print(f"| {busy} | {', '.join(map(str, sorted(granted['moldable', busy])))} | {' | '.join(cells)} |")
    title = f"{NODE_SECONDS} node-seconds of work on {NODES} nodes, some busy for {BUSY_SECONDS} s"
    plot("moldable", title, "busy nodes", {"time to start (s)": starts, "time to finish (s)": ends})


if __name__ == "__main__":
    main()
