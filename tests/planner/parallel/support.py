"""Jobs whose processes say what they were given."""

import re
from collections import Counter

from jsdl_lrms import Application, Job, Level, Parallel, Resources, Spmd

from ...support import until

MPI = "http://www.ogf.org/jsdl/2007/02/jsdl-spmd/MPI"
# In the words of examples/hello.c, for tests that need no MPI.
PROBE = 'echo "rank $SLURM_PROCID of $SLURM_STEP_NUM_TASKS on $SLURMD_NODENAME with $OMP_NUM_THREADS threads"'


def spmd_job(processes=None, per_host=None, threads=None, code=PROBE, **resources):
    spmd = Spmd(variation="other", processes=processes, processes_per_host=per_host, threads=threads)
    application = Application(executable="bash", arguments=["-c", code], spmd=spmd)
    return Job(application=application, resources=Resources(**resources))


def level_job(*levels, kind="other", command=("bash", "-c", PROBE), **resources):
    """A level may be a plain Parallelism."""
    levels = [each if isinstance(each, Level) else Level(parallelism=each) for each in levels]
    parallel = Parallel(type=kind, levels=levels)
    application = Application(executable=str(command[0]), arguments=command[1:], parallel=parallel)
    return Job(application=application, resources=Resources(**resources))


def own_lines(output):
    """Without srun's remarks, such as that the sandbox cannot bind."""
    return [line for line in output.splitlines() if not line.startswith("srun: ")]


def finished(user, job):
    status = user.outcome(job, "--backend", "slurm")
    assert status["state"] == "finished", str(status)
    return status


def reported(output):
    """(processes, threads) for each node in the order of the ranks, which must be one whole world."""
    rows = [
        re.fullmatch(r"rank (\d+) of (\d+) on (\S+) with (\S+) threads", line) for line in own_lines(output)
    ]
    assert all(rows), output
    rows.sort(key=lambda row: int(row[1]))
    assert [(int(row[1]), int(row[2])) for row in rows] == [(rank, len(rows)) for rank in range(len(rows))]
    on_nodes = Counter((row[3], row[4]) for row in rows)
    return [
        (count, int(threads) if threads.isdecimal() else threads) for (_, threads), count in on_nodes.items()
    ]


def layout(user, job):
    """Runs a job, and returns what its processes reported, once the status is seen to agree."""
    status = finished(user, job)
    nodes = reported(status["stdout"])
    assert status["processes"] == sum(count for count, _ in nodes)
    return nodes


def size(status):
    return status["nodes"], status["processes"], status["threads"]


def occupy(user, nodes):
    """Fills whole nodes until the test ends, and returns the id of the job that does."""
    filler = ("--parsable", "--exclusive", f"--nodes={nodes}", "--output=/dev/null", "--wrap=sleep 600")
    id = user.run("sbatch", *filler).stdout.strip()
    until(lambda: queued(user, id, "%T") == "RUNNING")
    return id


def queued(user, native_id, fields):
    return user.run(
        "squeue", "--noheader", "--states=all", f"--jobs={native_id}", f"--format={fields}"
    ).stdout.strip()
