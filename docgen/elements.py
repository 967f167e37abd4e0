"""What Slurm and PBS get for each element, found by planning one small job that has it."""

import tomllib
from dataclasses import replace
from pathlib import Path

from jsdl_lrms import (
    Application,
    Client,
    DataStaging,
    Event,
    ExecutionIncrementStep,
    ExecutionTimes,
    Fate,
    FileSystem,
    Job,
    Level,
    Limits,
    Parallel,
    Range,
    Resources,
    Script,
    Spmd,
)
from jsdl_lrms.model.vocabulary import EXECUTION_STEPS, EXECUTION_TIMES, LIMITS
from jsdl_lrms.transports.local import LocalTransport

from .text import table

STAGING_ELEMENTS = ("FileName", "FilesystemName", "CreationFlag", "DeleteOnTermination", "URI", "Credential")
STAGED = DataStaging(
    file_name="data",
    file_system="HOME",
    creation_flag="dontOverwrite",
    delete_on_termination=True,
    source="https://example.org/in",
    target="https://example.org/out",
    user_name="me",
    password="made up",
)
GIB = 2**30
PLAIN = Job(application=Application(executable="a.out"))
IDENTITY = LocalTransport().identity()


def app(**fields):
    return replace(PLAIN, application=replace(PLAIN.application, **fields))


def needs(job=PLAIN, **fields):
    return replace(job, resources=Resources(**fields))


MPI = app(spmd=Spmd(variation="OpenMPI", processes=6, processes_per_host=2, threads=4))
LEVEL = Level(parallelism=Range.between(2, 8), topology="power2")
MOLDABLE = needs(app(parallel=Parallel(type="mpi", levels=[LEVEL])), individual_cpu_count=2)
MALLEABLE = app(parallel=Parallel(type="mpi", levels=[replace(LEVEL, malleable=True)]))
DATA = needs(file_systems=[FileSystem(name="DATA", type="normal", mount_point="/data", disk_space=GIB)])
RETRY = Event(messages=["process failure"], conditions=["attempt < 2"], handlers=["restart"])
_COUNTED = {
    "WallTimeLimit": 300,
    "CPUTimeLimit": 60,
    "OpenDescriptorsLimit": 256,
    "ProcessCountLimit": 512,
    "ThreadCountLimit": 8,
}

EXAMPLES = {
    "JobName": replace(PLAIN, name="run-1"),
    "Description": replace(PLAIN, description="a trial"),
    "JobAnnotation": replace(PLAIN, annotations=["a note"]),
    "JobProject": replace(PLAIN, projects=["p1"]),
    **dict.fromkeys(("ApplicationName", "ApplicationVersion"), app(name="solver", version="2")),
    "Executable": PLAIN,
    "Argument": app(arguments=["-v"]),
    **{name: app(**{name.lower(): name.lower()}) for name in ("Input", "Output", "Error")},
    "WorkingDirectory": app(working_directory="/data/run"),
    "Environment": app(environment={"MODE": "fast"}),
    "UserName": app(user_name=IDENTITY.user),
    "GroupName": app(group_name=IDENTITY.group),
    **{name: app(limits=Limits(**{field: _COUNTED.get(name, GIB)})) for name, field in LIMITS.items()},
    **dict.fromkeys(("NumberOfProcesses", "ProcessesPerHost", "ThreadsPerProcess", "SPMDVariation"), MPI),
    **dict.fromkeys(("ApplType", "Levels", "LevelDescription", "Parallelism", "Topology"), MOLDABLE),
    "HostName": needs(candidate_hosts=["n1"]),
    **dict.fromkeys(("FileSystem", "FileSystemType", "MountPoint", "DiskSpace"), DATA),
    "ExclusiveExecution": needs(exclusive_execution=True),
    "OperatingSystemName": needs(operating_system="LINUX"),
    "OperatingSystemVersion": needs(operating_system_version="12"),
    "CPUArchitectureName": needs(cpu_architecture="x86_64"),
    "IndividualCPUSpeed": needs(individual_cpu_speed=Range.at_least(2e9)),
    "IndividualCPUTime": needs(individual_cpu_time=60),
    "IndividualCPUCount": needs(individual_cpu_count=4),
    "IndividualNetworkBandwidth": needs(individual_network_bandwidth=Range.at_least(1e9)),
    "IndividualPhysicalMemory": needs(individual_physical_memory=GIB),
    "IndividualVirtualMemory": needs(individual_virtual_memory=GIB),
    "IndividualDiskSpace": needs(individual_disk_space=GIB),
    "TotalCPUTime": needs(total_cpu_time=60),
    "TotalCPUCount": needs(app(spmd=Spmd(variation="OpenMPI")), total_cpu_count=8),
    "TotalPhysicalMemory": needs(total_physical_memory=GIB),
    "TotalVirtualMemory": needs(total_virtual_memory=GIB),
    "TotalDiskSpace": needs(total_disk_space=GIB),
    "TotalResourceCount": needs(total_resource_count=3),
    **dict.fromkeys(STAGING_ELEMENTS, replace(PLAIN, data_staging=[STAGED])),
    "WaitingTime": needs(waiting_time=600, wall_time=300),
    **dict.fromkeys(("Deadline", "TimeToRepair"), needs(deadline=3600, time_to_repair=300)),
    **dict.fromkeys(
        EXECUTION_TIMES, needs(execution_times=ExecutionTimes(optimal=60, preferred=120, worst=300))
    ),
    **dict.fromkeys(
        EXECUTION_STEPS, needs(execution_increment_step=ExecutionIncrementStep(lower=60, upper=300, step=60))
    ),
    **dict.fromkeys(("MessageEvent", "Condition", "EventHandler"), replace(PLAIN, events=[RETRY])),
    "Queue": needs(queue="short"),
    "QoS": needs(qos="high"),
    "Reservation": needs(reservation="R1"),
    "Constraint": needs(constraint="fast"),
    "WallTime": needs(wall_time=300),
    "IndividualGPUCount": needs(individual_gpu_count=2),
    "GPUsPerProcess": needs(MPI, gpus_per_process=1),
    "GPUType": needs(individual_gpu_count=2, gpu_type="a100"),
    "ThreadsPerCore": needs(threads_per_core=2),
    "Binding": needs(MPI, binding="cores"),
    "Rerunnable": needs(rerunnable=True),
    "ResizeSignal": needs(MALLEABLE, resize_signal="USR1"),
    "Wrapper": needs(wrapper=["apptainer", "exec", "a.sif"]),
    "Module": needs(modules=["gcc/12"]),
    "SchedulerOption": needs(scheduler_options=["--nice=10"]),
    "LauncherOption": needs(MPI, launcher_options=["--label"]),
    "MemoryPerCPU": needs(memory_per_cpu=GIB),
    **dict.fromkeys(("MemoryPerGPU", "TotalGPUCount"), needs(memory_per_gpu=GIB, total_gpu_count=2)),
    "HostResource": needs(host_resources=["ssd=100G"]),
    "ExcludedHost": needs(excluded_hosts=["n1"]),
    "Project": replace(needs(project="p2"), projects=["p1"]),
    "StartTime": needs(start_time="2040-06-01T18:00Z"),
    **dict.fromkeys(
        ("WarningSignal", "WarningTime"), needs(wall_time=300, warning_signal="USR1", warning_time=30)
    ),
    **dict.fromkeys(("MailTo", "MailOn"), needs(mail_to="me@example.org", mail_on=["end"])),
    "MaxRunning": needs(max_running=2),
    "InheritedVariable": needs(inherited_variables=["OMP_*"]),
    "Script": app(executable=None, script=Script(text="hostname", scheduler="slurm")),
}
# An option is written for one scheduler.
FOR_PBS = {"SchedulerOption": needs(scheduler_options=["-p -10"])}
SHORT = {Fate.SCHEDULER: "scheduler", Fate.SCRIPT: "script", Fate.SITE: "site"}


def meanings():
    """The written columns of the table, by element."""
    return tomllib.loads(Path(__file__).with_name("elements.toml").read_text(encoding="utf-8"))


def page():
    slurm, pbs = Client("slurm"), Client("pbs")
    rows = [
        (name, *written, _gets(slurm, name, EXAMPLES[name]), _gets(pbs, name, (EXAMPLES | FOR_PBS)[name]))
        for name, written in meanings().items()
    ]
    return table(("Element", "Example", "Meaning", "Slurm gets", "PBS gets"), rows)


def _gets(client, element, job):
    entry = next(entry for entry in client.explain(job).entries if entry.element == element)
    return " ".join([SHORT.get(entry.fate, entry.fate), *(f"`{option}`" for option in entry.options)])
