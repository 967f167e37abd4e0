"""GridSAM's MPIApplication: the POSIX children, and a ProcessorCount."""

from ....frozen import replace
from ....model.findings import Invalid
from ....model.job import Application, Spmd
from ..nodes import Node
from ..process import POSIX_CHILDREN, read_process
from .namespaces import GRIDSAM

APPLICATIONS = {"MPIApplication": GRIDSAM}


def read_mpi(node: Node) -> Application:
    children = node.children(POSIX_CHILDREN | {"ProcessorCount": GRIDSAM})
    children.require("ProcessorCount", "say how many processes to start")
    node.record_as("SPMDVariation", "MPI")
    processes = None
    if count := children.only("ProcessorCount"):
        try:
            processes = count.value("NumberOfProcesses")
            count.record_as("NumberOfProcesses")
        except Invalid as invalid:
            count.refuse(invalid.cause, invalid.mend)
    return replace(read_process(children), spmd=Spmd(variation="MPI", processes=processes))
