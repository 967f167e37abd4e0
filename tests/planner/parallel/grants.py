"""What Slurm may grant a script, and what the script then asks of srun. Knows nothing of the planner."""

import os
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from itertools import combinations

from jsdl_lrms.model.counts import ceil_div

NODES = (8, 8, 12, 6, 16)
# Just enough of Slurm for a script to get as far as srun, which tells what it was asked.
STAND_INS = {
    "sinfo": """case $* in
    --version) echo "slurm $(cat "${0%/*}/release")" ;;
    *) awk -F '[= ]' '{ print $2, $4, 1 }' "${0%/*}/nodes" ;;
esac""",
    "scontrol": """case $* in
    'show hostnames '*) echo "$3" | tr , '\\n' ;;
    *'show nodes') cat "${0%/*}/nodes" ;;
    *'show partitions') echo PartitionName=main Default=YES MaxTime=UNLIMITED MaxNodes=UNLIMITED MinNodes=0 ;;
    'show config') echo 'MpiDefault = none' ;;
    update*) echo "echo kept=${3#*=}" >slurm_job_1_resize.sh ;;
esac""",
    "srun": """printf '%s\\n' "nodes=$JSDL_NODES" "processes=$JSDL_PROCESSES" "levels=$OMP_NUM_THREADS"
for word; do
    case $word in
        --nodelist=*) echo "hosts=$(paste -sd, "${word#*=}")" ;;
        --*) echo "$word" ;;
        *) exit ;;
    esac
done""",
    "squeue": "",
}


def install_stand_ins(folder):
    for name, code in STAND_INS.items():
        (folder / name).write_text(f"#!/bin/sh\n{code}\n")
        (folder / name).chmod(0o755)


def describe_cluster(folder, release, busy):
    rows = (
        f"NodeName=n{node} CPUTot={cpus} CPUAlloc={min(used, cpus)} ThreadsPerCore=1 State=MIXED "
        "RealMemory=9999 AllocMem=0 AvailableFeatures=(null) Gres=(null) Partitions=main\n"
        for node, (cpus, used) in enumerate(zip(NODES, busy, strict=True))
    )
    (folder / "nodes").write_text("".join(rows))
    (folder / "release").write_text(release)


def _options(lines):
    return dict(line.partition("=")[::2] for line in lines)


def grants(script):
    """Each is the CPUs on each host. Free placement is represented by its two extremes."""
    asked = _options(re.findall(r"^#SBATCH (.*)", script, re.MULTILINE))
    tasks, each = int(asked.get("--ntasks", 0)), int(asked.get("--cpus-per-task", 1))
    least = ceil_div(int(asked.get("--mincpus", 1)), each)
    most = int(asked.get("--ntasks-per-node", tasks or least))
    found = {}
    for count in _node_counts(asked.get("--nodes", f"1-{len(NODES)}")):
        for hosts in combinations(range(len(NODES)), count):
            room = [min(most, NODES[host] // each) for host in hosts]
            total = tasks or count * least
            if min(room) < least or not count * least <= total <= sum(room):
                continue
            for order in (lambda node: node[0], lambda node: node[1]):
                slots = [least] * count
                while sum(slots) < total:
                    slots[
                        min((node for node in enumerate(slots) if node[1] < room[node[0]]), key=order)[0]
                    ] += 1
                cpus = (
                    [NODES[host] for host in hosts] if "--exclusive" in asked else [n * each for n in slots]
                )
                found.setdefault(
                    tuple(sorted(cpus)), {f"n{host}": n for host, n in zip(hosts, cpus, strict=True)}
                )
    return list(found.values())


def _node_counts(text):
    low, is_range, high = text.partition("-")
    return range(int(low), min(int(high), len(NODES)) + 1) if is_range else map(int, text.split(","))


@dataclass
class Launch:
    # On each host that the job kept.
    cpus: list[int]
    processes: list[int]
    levels: list[int]
    # None if srun was told to overcommit.
    cpus_per_process: int | None


def launch(script_file, grant):
    environment = {
        "PATH": os.environ["PATH"],
        "SLURM_JOB_ID": "1",
        "SLURM_JOB_NUM_NODES": str(len(grant)),
        "SLURM_JOB_NODELIST": ",".join(grant),
        "SLURM_JOB_CPUS_PER_NODE": _compressed(list(grant.values())),
    }
    run = ["bash", script_file]
    done = subprocess.run(run, env=environment, cwd=script_file.parent, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    told = _options(done.stdout.splitlines())
    kept = dict(list(grant.items())[: int(told.get("kept", len(grant)))])
    assert (int(told["nodes"]), told["processes"]) == (len(kept), told["--ntasks"])
    share = None if "--overcommit" in told else int(told["--cpus-per-task"])
    levels = [int(count) for count in told["levels"].split(",")]
    return Launch(list(kept.values()), _placed(told, kept, share), levels, share)


def _compressed(counts):
    return (
        f"{counts[0]}(x{len(counts)})"
        if len(counts) > 1 and len(set(counts)) == 1
        else ",".join(map(str, counts))
    )


def _placed(told, kept, share):
    """As srun places tasks: by the host file, or else evenly as far as the CPUs and its options allow."""
    tasks = int(told["--ntasks"])
    if "hosts" in told:
        listed = Counter(told["hosts"].split(","))
        assert (listed.total(), listed.keys() - kept.keys()) == (tasks, set())
        return [listed[host] for host in kept]
    used, most = int(told.get("--nodes", min(tasks, len(kept)))), int(told.get("--ntasks-per-node", tasks))
    assert used <= min(tasks, len(kept))
    room = [min(most, cpus // share if share else tasks) for cpus in list(kept.values())[:used]]
    assert min(room) >= 1, "srun would find a node too small"
    assert sum(room) >= tasks, "srun would find too few CPUs"
    placed = [0] * len(kept)
    for _ in range(tasks):
        placed[min((node for node in range(used) if placed[node] < room[node]), key=placed.__getitem__)] += 1
    return placed
