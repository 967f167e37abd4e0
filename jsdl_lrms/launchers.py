"""The built-in launchers. They are registered in pyproject.toml, as any other package's would be."""

from .frozen import replace
from .model.launcher import Launcher

OPEN_MPI = Launcher(
    pmi="pmix",
    # With --oversubscribe, version 5 would put every process on the first host.
    # And it counts repeated lines once where they give its own host another name, such as the full one.
    command=(
        *("mpiexec|mpiexec.openmpi", "-n", "{processes}", "--hostfile", "{slotfile}"),
        *("--mca", "plm_rsh_agent", "{remote_shell}"),
    ),
    signature="Open MPI|OpenRTE",
    # Each under the names of versions 4 and 5.
    environment={
        # If a site gives it {hostfile}, a host with one line would take a process for each of its cores.
        "OMPI_MCA_orte_set_default_slots": "1",
        "PRTE_MCA_prte_set_default_slots": "1",
        # Slurm's own count of tasks on each node would outrank the hostfile.
        "OMPI_MCA_ras": "^slurm",
        "PRTE_MCA_ras": "^slurm",
        # Without that count, it would have srun start its daemons on the wrong hosts.
        "OMPI_MCA_plm": "^slurm",
        "PRTE_MCA_plm": "^slurm",
        # mpiexec would bind all of a process's threads to one core.
        "OMPI_MCA_hwloc_base_binding_policy": "none",
        "PRTE_MCA_hwloc_default_binding_policy": "none",
    },
    libraries="libmpi.so.40|libopen-pal",
)
MPICH = Launcher(
    pmi="pmi2",
    command=(
        *("mpiexec|mpiexec.mpich", "-n", "{processes}", "-f", "{hostfile}"),
        *("-launcher", "rsh", "-launcher-exec", "{remote_shell}", "-genvnone"),
    ),
    signature="HYDRA",
    # The others are Cray's, one for each compiler.
    libraries="libmpich|libmpi.so.12|libmpi_cray|libmpi_gnu|libmpi_intel|libmpi_nvidia|libmpi_amd|libmpi_aocc",
)
MPI = Launcher(choose_from=("OpenMPI", "MPICH"))
INTEL_MPI = Launcher(
    command=(
        *("mpiexec.hydra", "-n", "{processes}", "-machinefile", "{hostfile}"),
        *("-bootstrap", "rsh", "-bootstrap-exec", "{remote_shell}", "-genvnone"),
    ),
    libraries=MPICH.libraries,
)
OTHER = Launcher(pmi="none", template="launchers/copies.sh.j2")
PYTORCH = replace(OTHER, rendezvous=True)
PVM = Launcher(template="launchers/pvm.sh.j2", most_nodes=1)

RETIRED = Launcher(
    unavailable="this parallel environment is no longer maintained, and has no built-in launcher"
)
CAF = Launcher(choose_from=("MPI",))
MVAPICH2 = MPICH
UPC = POE = Launcher(unavailable="this parallel environment starts differently at each site")
