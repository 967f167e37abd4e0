"""How a parallel environment starts its processes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Launcher:
    """How the processes of one parallel environment are started. NAME is an SPMDVariation, or the last part
    of a standard one.
    """

    pmi: str | None = None
    """The value of `srun --mpi`. If it is set, a scheduler that can start processes itself does so."""
    command: Sequence[str] = ()
    """The starter for all other cases. It must be able to start a shell script, which is appended. The first
    word may list several names, as `a|b`. In its words, `{processes}`, `{nodes}` and `{threads}` are the
    counts that the job really has. `{hostfile}` is a file with the host of each process on a line,
    `{slotfile}` one with `HOST slots=N` for each host, and `{remote_shell}` a program that is called like
    `rsh HOST COMMAND`. The starter should number the processes in the hostfile's order, in `JSDL_RANK`,
    `PMIX_RANK`, `PMI_RANK`, `PALS_RANKID` or `MP_CHILD`. Otherwise `JSDL_RANK` is empty, every process reads
    the Input, and `actualIndividualCPUCount` counts the smallest node.
    """
    signature: str | None = None
    """Texts, as `a|b`, one of which the starter's `--version` prints. It picks among those names."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """Variables for the starter and the processes. The document's Environment outranks them."""
    libraries: str | None = None
    """Texts, as `a|b`, one of which is in the name of a library of any program built for this environment."""
    choose_from: Sequence[str] = ()
    """Names of launchers. The script takes the one that the program was built for, as it does for `MPI`."""
    template: str | None = None
    """In place of `command`, a template that sets the array `jsdl_starter`, such as `launchers/copies.sh.j2`
    or one in the site's `templates`.
    """
    rendezvous: bool = False
    """Whether each process gets `RANK`, `LOCAL_RANK`, `WORLD_SIZE`, `MASTER_ADDR` and `MASTER_PORT`."""
    most_nodes: int | None = None
    """The most nodes that it can span. A job that may get more is refused."""
    unavailable: str | None = None
    """Why jobs that ask for it are refused."""
