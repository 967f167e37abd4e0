"""Habits of real sites that trip up programs which submit jobs. A sandbox can have several at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from jsdl_lrms.testing.sandbox.errors import Refused


@dataclass(frozen=True, kw_only=True)
class Preset:
    """One habit of a site. In all its texts, `{folder}` stands for the sandbox's folder."""

    description: str = ""
    # Lines of slurm.conf.
    settings: Sequence[str] = ()
    # Files beside slurm.conf, by name. One that starts with #! is executable.
    files: Mapping[str, str] = field(default_factory=dict)
    # Arguments of sacctmgr, one call each. They turn accounting on.
    sacctmgr: Sequence[str] = ()
    # Lines of the site profile: what only the site can tell its users.
    profile: Sequence[str] = ()
    second_cluster: bool = False
    lmod: bool = False
    caching_store: bool = False


_FILTER = """\
function slurm_job_submit(job, partitions, uid)
    if job.time_limit == slurm.NO_VAL then
        slurm.log_user("Every job needs a time limit: add --time")
        return slurm.ERROR
    end
    if job.min_nodes == slurm.NO_VAL then
        slurm.log_user("Every job needs a node count: add --nodes")
        return slurm.ERROR
    end
    if not string.find(job.comment or "", "project=%w") then
        slurm.log_user("Every job needs a project: add --comment=project=NAME")
        return slurm.ERROR
    end
    job.requeue = 1
    if job.partition == nil and job.time_limit <= 10 then
        job.partition = "short"
        slurm.log_user("Your job goes to the partition short")
    end
    return slurm.SUCCESS
end

function slurm_job_modify(change, job, partitions, uid)
    return slurm.SUCCESS
end
"""

PRESETS: Mapping[str, Preset] = {
    "mandatory-qos": Preset(
        description="The partitions allow only the QoS `standard`, which is nobody's default",
        settings=["PartitionName=DEFAULT AllowQos=standard"],
        sacctmgr=["add qos standard", "modify account root set qos+=standard"],
        profile=['defaults.qos = "standard"'],
    ),
    "job-limit": Preset(
        description="A user may have 10 jobs in the queue for each account, and 4 of them running",
        sacctmgr=["modify account physics,chemistry set MaxSubmitJobs=10 MaxJobs=4"],
    ),
    "submit-filter": Preset(
        description="A Lua filter demands `--time`, `--nodes` and `--comment=project=NAME`. "
        "It makes every job requeueable, and sends those of up to 10 minutes to `short`",
        settings=["JobSubmitPlugins=lua"],
        files={"job_submit.lua": _FILTER},
        profile=[
            'defaults.wall_time = "10m"',
            "count_nodes = true",
            'directives = ["--comment=project=demo"]',
        ],
    ),
    "private-data": Preset(
        description="Users see no nodes, and only their own jobs. The administrator sees all",
        settings=["PrivateData=accounts,jobs,nodes,reservations,usage,users"],
    ),
    "failing-prolog": Preset(
        description="The prolog of `n1` fails, so the first job that starts there drains it",
        settings=["Prolog={folder}/prolog"],
        files={"prolog": '#!/bin/sh\n[ "$SLURMD_NODENAME" != n1 ]\n'},
    ),
    "reserved-cores": Preset(
        description="Two cores of each node are kept from jobs",
        settings=["NodeName=DEFAULT CoreSpecCount=2"],
    ),
    "memory-per-cpu": Preset(
        description="A job has at most 2 GiB for each CPU. Slurm gives more CPUs to one that asks for more",
        settings=["MaxMemPerCPU=2048"],
    ),
    "whole-nodes": Preset(
        description="Jobs get whole nodes, and never share them",
        settings=["SelectType=select/linear", "SelectTypeParameters=CR_Memory"],
    ),
    "preemption": Preset(
        description="Jobs of the partition `urgent` displace others, which are requeued if they allow it",
        settings=[
            "PreemptType=preempt/partition_prio",
            "PreemptMode=REQUEUE",
            "PartitionName=urgent Nodes=ALL PriorityTier=10 PreemptMode=OFF",
        ],
    ),
    "lmod": Preset(
        description="Lmod has the module `greeter/1.0`, which adds the program `greet` to `PATH`",
        lmod=True,
        # A sandbox cannot add Lmod to the nodes' /etc/profile.
        profile=['prologue = "export MODULEPATH={folder}/modules; source {folder}/lmod/init/bash"'],
        files={
            "modules/greeter/1.0.lua": 'prepend_path("PATH", "{folder}/greeter/bin")\n'
            'prepend_path("LD_LIBRARY_PATH", "{folder}/greeter/lib")\n'
            'setenv("GREETING", "hello")\n',
            "greeter/bin/greet": '#!/bin/sh\necho "$GREETING from $LD_LIBRARY_PATH"\n',
        },
    ),
    "caching-store": Preset(
        description="In the sandbox's folder `shared`, this machine and each node remember for a minute "
        "that a file was missing, as NFS does. It needs root",
        caching_store=True,
    ),
    "federation": Preset(
        description="The second cluster, `beta`, is a sibling that may run any job",
        second_cluster=True,
        sacctmgr=["add federation both clusters=sandbox,beta"],
    ),
}


def named(preset: str | Preset) -> Preset:
    if isinstance(preset, Preset):
        return preset
    if preset not in PRESETS:
        raise Refused(f"there is no preset {preset!r}, only {', '.join(PRESETS)}")
    return PRESETS[preset]
