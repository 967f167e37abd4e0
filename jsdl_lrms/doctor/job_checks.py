"""The checks with jobs that each queue gets."""

from . import ending_checks, parallel_checks, setting_checks
from .runner import JobCheck

_REWRITERS = "look for a submit filter, hook or prologue that changes"
WORLD_SIZE = JobCheck(
    "world-size",
    parallel_checks.world_size,
    "see that an MPI job of your own can be submitted",
    needs="mpi-plugins",
)
MEMORY_LIMIT = JobCheck(
    "memory-limit", setting_checks.memory_limit, "see that the node's cgroups constrain the memory of jobs"
)
JOB_CHECKS = (
    JobCheck(
        "shared-folder",
        setting_checks.shared_folder,
        "set job_folders in the site profile, or JSDL_LRMS_HOME, to a place that all nodes share",
    ),
    JobCheck(
        "node-programs",
        setting_checks.node_programs,
        "install bash 4.2 or later, and coreutils, on the nodes",
    ),
    JobCheck("shape", parallel_checks.shape, f"{_REWRITERS} the request"),
    WORLD_SIZE,
    JobCheck("threads", parallel_checks.threads, f"{_REWRITERS} OMP_NUM_THREADS or the CPUs of a task"),
    JobCheck("moldable", parallel_checks.moldable, f"{_REWRITERS} the number of nodes"),
    JobCheck("environment", setting_checks.environment, f"{_REWRITERS} the job's variables or user"),
    JobCheck(
        "streams",
        setting_checks.streams,
        "look for a prologue or wrapper that redirects, or prints in, the job's streams",
    ),
    JobCheck(
        "staging",
        setting_checks.staging,
        "see that the nodes can copy files, and look at [schemes] in the profile",
    ),
    JobCheck(
        "array",
        setting_checks.array,
        f"{_REWRITERS} the index of an array's members",
        3,
    ),
    MEMORY_LIMIT,
    JobCheck("exit-codes", ending_checks.exit_codes, f"{_REWRITERS} the job's exit status"),
    JobCheck(
        "signal", ending_checks.signal, "look for a wrapper or template that hides the program's signal"
    ),
    JobCheck(
        "cancel", ending_checks.cancel, "see that you may cancel your jobs, and that nodes pass the signal on"
    ),
    JobCheck("time-limit", ending_checks.time_limit, f"{_REWRITERS} the time limit, or blocks TERM or ALRM"),
    JobCheck("dependency", ending_checks.dependency, f"{_REWRITERS} or drops dependencies", 4),
)
