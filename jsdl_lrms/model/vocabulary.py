"""The names that JSDL uses. Tables map elements, in schema order, to the model's fields."""

CORE = "http://schemas.ggf.org/jsdl/2005/11/jsdl"
POSIX = "http://schemas.ggf.org/jsdl/2005/11/jsdl-posix"
HPCPA = "http://schemas.ggf.org/jsdl/2006/07/jsdl-hpcpa"
SPMD = "http://schemas.ogf.org/jsdl/2007/02/jsdl-spmd"
PARALLEL = "http://schemas.example.org/2005/11/jsdl-par"
LRMS = "urn:jsdl-lrms:1"
TEMPORAL = "urn:jsdl-lrms:temporal:1"
CREDENTIAL = "http://schemas.ogf.org/hpcp/2007/11/ac"
WS_SECURITY = "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-wssecurity-secext-1.0.xsd"
UNICORE = "http://www.unicore.eu/unicore/jsdl-extensions"
XSI = "http://www.w3.org/2001/XMLSchema-instance"

VARIATION_PREFIX = "http://www.ogf.org/jsdl/2007/02/jsdl-spmd/"

RESOURCE_RANGES = {
    "IndividualCPUSpeed": "individual_cpu_speed",
    "IndividualCPUTime": "individual_cpu_time",
    "IndividualCPUCount": "individual_cpu_count",
    "IndividualNetworkBandwidth": "individual_network_bandwidth",
    "IndividualPhysicalMemory": "individual_physical_memory",
    "IndividualVirtualMemory": "individual_virtual_memory",
    "IndividualDiskSpace": "individual_disk_space",
    "TotalCPUTime": "total_cpu_time",
    "TotalCPUCount": "total_cpu_count",
    "TotalPhysicalMemory": "total_physical_memory",
    "TotalVirtualMemory": "total_virtual_memory",
    "TotalDiskSpace": "total_disk_space",
    "TotalResourceCount": "total_resource_count",
}
RANGES = frozenset([*RESOURCE_RANGES, "DiskSpace", "Parallelism"])

LIMITS = {
    "WallTimeLimit": "wall_time",
    "FileSizeLimit": "file_size",
    "CoreDumpLimit": "core_dump",
    "DataSegmentLimit": "data_segment",
    "LockedMemoryLimit": "locked_memory",
    "MemoryLimit": "memory",
    "OpenDescriptorsLimit": "open_descriptors",
    "PipeSizeLimit": "pipe_size",
    "StackSizeLimit": "stack_size",
    "CPUTimeLimit": "cpu_time",
    "ProcessCountLimit": "process_count",
    "VirtualMemoryLimit": "virtual_memory",
    "ThreadCountLimit": "thread_count",
}

EXTENSION_VALUES = {
    "Queue": "queue",
    "QoS": "qos",
    "Reservation": "reservation",
    "Constraint": "constraint",
    "WallTime": "wall_time",
    "IndividualGPUCount": "individual_gpu_count",
    "GPUsPerProcess": "gpus_per_process",
    "GPUType": "gpu_type",
    "ThreadsPerCore": "threads_per_core",
    "Binding": "binding",
    "Rerunnable": "rerunnable",
    "ResizeSignal": "resize_signal",
    "Wrapper": "wrapper",
    "MemoryPerCPU": "memory_per_cpu",
    "MemoryPerGPU": "memory_per_gpu",
    "TotalGPUCount": "total_gpu_count",
    "Project": "project",
    "StartTime": "start_time",
    "WarningSignal": "warning_signal",
    "WarningTime": "warning_time",
    "MailTo": "mail_to",
    "MaxRunning": "max_running",
}
EXTENSION_LISTS = {
    "Module": "modules",
    "SchedulerOption": "scheduler_options",
    "LauncherOption": "launcher_options",
    "HostResource": "host_resources",
    "ExcludedHost": "excluded_hosts",
    "MailOn": "mail_on",
    "InheritedVariable": "inherited_variables",
}

TIMES = {"WaitingTime": "waiting_time", "Deadline": "deadline", "TimeToRepair": "time_to_repair"}
EXECUTION_TIMES = {
    "OptimalExecutionTime": "optimal",
    "PreferredExecutionTime": "preferred",
    "WorstExecutionTime": "worst",
}
EXECUTION_STEPS = {
    "LowerBoundExecutionTime": "lower",
    "UpperBoundExecutionTime": "upper",
    "IncrementStep": "step",
}

CREATION_FLAGS = ("overwrite", "append", "dontOverwrite")
BINDINGS = ("none", "threads", "cores", "sockets")
RESIZE_SIGNALS = ("USR1", "USR2", "URG", "WINCH")
WARNING_SIGNALS = ("USR1", "USR2", "TERM", "INT", "HUP", "QUIT", "ALRM", "URG", "XCPU", "CONT", "WINCH")
MAIL_EVENTS = (
    *("begin", "end", "fail", "requeue", "none", "array-tasks", "invalid-depend", "stage-out"),
    *("time-limit", "time-limit-90", "time-limit-80", "time-limit-50"),
)
APPLICATION_TYPES = ("mpi", "openmp", "mpi_openmp", "pvm", "threads", "caf", "upc", "other")
TOPOLOGIES = ("unrestricted", "power2", "square", "explicit")
FILE_SYSTEM_TYPES = ("swap", "temporary", "spool", "normal")
ARCHITECTURES = ("sparc", "powerpc", "x86", "x86_32", "x86_64", "parisc", "mips", "ia64", "arm", "other")
OPERATING_SYSTEMS = """
    AIX ASERIES ATTUNIX BS2000 BSDUNIX BeOS Caldera_Open_UNIX DC_OS DECNT DGUX Dedicated EPOC FreeBSD GNU_Hurd
    HPUX HP_MPE IRIX Inferno Interactive_UNIX IxWorks JavaVM LINUX Lynx MACH_Kernel MACOS MSDOS MVS MiNT
    NCR3000 NetBSD NetWare NextStep Not_Applicable OS400 OS9 OSF OS_2 OS_390 OpenBSD OpenVMS PalmPilot QNX
    Reliant_UNIX Rhapsody SCO_OpenServer SCO_UnixWare Sequent Solaris SunOS TPF TandemNSK TandemNT Tru64_UNIX
    U6000 Unknown VM VSE VxWorks WIN3x WIN95 WIN98 WINCE WINNT Windows_2000 Windows_R_Me Windows_XP XENIX
    other z_OS
""".split()  # noqa: SIM905

# No machine comes near this many nodes, CPUs, processes or threads.
MAX_COUNT = 100_000_000
MAX_SECONDS = 10 * 365 * 24 * 3600
