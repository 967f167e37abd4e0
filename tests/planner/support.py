"""Planning for Slurm with no scheduler at hand."""

from jsdl_lrms import Application, Job, Resources, Spmd
from jsdl_lrms.backends.slurm.backend import Slurm
from jsdl_lrms.launchers import MPI, MPICH, OPEN_MPI
from jsdl_lrms.model.cluster import Cluster, Host, Identity
from jsdl_lrms.model.report import Fate
from jsdl_lrms.model.site import Site
from jsdl_lrms.planner.plan import Setting, make_plan

LAUNCHERS = {"mpi": MPI, "openmpi": OPEN_MPI, "mpich": MPICH}


def cluster(*free, cpus=16):
    return Cluster(
        hosts=tuple(Host(name=f"n{n}", cpus=cpus, free_cpus=each) for n, each in enumerate(free, 1))
    )


def planned(job, on=None, can=Slurm.capabilities, **site):
    """The plan, and the refusals by element."""
    identity = Identity(user="me", group="us")
    setting = Setting(site=Site(**site), capabilities=can, launchers=LAUNCHERS, cluster=on, identity=identity)
    plan, notes = make_plan(job, setting)
    return plan, {note.element: note.detail for note in notes if note.fate is Fate.REFUSED}


def spmd(processes=None, per_host=None, threads=None, **resources):
    launch = Spmd(variation="MPI", processes=processes, processes_per_host=per_host, threads=threads)
    return Job(application=Application(executable="a", spmd=launch), resources=Resources(**resources))


def serial(**resources):
    return Job(application=Application(executable="a"), resources=Resources(**resources))
