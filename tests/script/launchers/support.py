"""Jobs and site profiles for each way of starting processes."""

import json

from jsdl_lrms import Application, Job, Resources, Spmd
from jsdl_lrms.launchers import MPICH, OPEN_MPI, OTHER
from jsdl_lrms.model.vocabulary import VARIATION_PREFIX

# The built-in launchers without their `pmi`, as schedulers with no starter of their own use them.
WITHOUT_SRUN = f"""
[launchers.OpenMPI]
command = {json.dumps(OPEN_MPI.command)}
[launchers.MPICH]
command = {json.dumps(MPICH.command)}
[launchers.other]
template = {json.dumps(OTHER.template)}
[launchers.PyTorch]
template = {json.dumps(OTHER.template)}
"""
PROFILES = {"srun": "", "own": WITHOUT_SRUN}


def spmd(variation, executable, *arguments, processes=3, threads=None, resources=None, **application):
    """By default two processes on one node, and one on another."""
    shape = Spmd(
        variation=VARIATION_PREFIX + variation, processes=processes, processes_per_host=2, threads=threads
    )
    return Job(
        application=Application(executable=str(executable), arguments=arguments, spmd=shape, **application),
        resources=resources or Resources(),
    )


def site(user, profile):
    return "--site", user.write("site.toml", f'backend = "slurm"\n{profile}')


def run(user, job, path="srun"):
    return user.outcome(job, *site(user, PROFILES[path]))


def lines(status):
    assert status["state"] == "finished", status
    return sorted(status["stdout"].splitlines())


ONE_WORLD = [f"rank {rank} of 3 on n{rank // 2 + 1} with 1 threads" for rank in range(3)]
