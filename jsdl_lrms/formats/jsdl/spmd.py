"""SPMDApplication."""

from collections.abc import Callable
from typing import Literal

from ...frozen import replace
from ...model.findings import Invalid
from ...model.job import Application, Spmd
from ...model.values import check_one_actual
from ...model.vocabulary import LIMITS, POSIX, SPMD, XSI
from .nodes import Node, local_name
from .process import HPCPA_CHILDREN, read_process

_SEQUENCE = {
    **dict.fromkeys(HPCPA_CHILDREN, POSIX),
    **dict.fromkeys(("NumberOfProcesses", "ProcessesPerHost", "ThreadsPerProcess", "SPMDVariation"), SPMD),
}
# The schema admits the other POSIX elements as foreign ones, after its own.
_CHILDREN = _SEQUENCE | dict.fromkeys((*LIMITS, "GroupName"), POSIX)


def read_spmd(node: Node) -> Application:
    children = node.children(_CHILDREN, sequence=list(_SEQUENCE))
    # An empty NumberOfProcesses may be a template's gap, unless it says that it is nil.
    nil = [each.name for each in children.named("NumberOfProcesses") if each.xml.get(f"{{{XSI}}}nil")]
    children = children.without_empty(nil)
    children.require("SPMDVariation", "name the parallel environment, such as MPI or OpenMPI")
    processes = children.value("NumberOfProcesses", _count_or_actual("actualTotalCPUCount"))
    threads = children.value("ThreadsPerProcess", _count_or_actual("actualIndividualCPUCount"))
    try:
        check_one_actual(processes, threads)
    except Invalid as invalid:
        children.named("ThreadsPerProcess")[0].refuse(invalid.cause, invalid.mend)
        threads = None
    spmd = Spmd(
        variation=children.value("SPMDVariation") or "",
        processes=processes,
        processes_per_host=children.value("ProcessesPerHost"),
        threads=threads,
    )
    return replace(read_process(children), spmd=spmd)


def has_only_counts(node: Node) -> bool:
    """Whether it says how many processes start, and nothing of what they run."""
    return not any(_CHILDREN.get(local_name(child.tag)) == POSIX for child in node.xml)


def _count_or_actual(attribute: str) -> Callable[[Node], int | Literal["actual"]]:
    def parse(node: Node) -> int | Literal["actual"]:
        node.attribute("nil")
        # The specification's text has it in camel case, and its schema in lower case.
        if not node.flag(attribute.lower(), attribute):
            if not node.text().strip():
                raise Invalid("is empty", f'give it a number, or {attribute}="true"')
            return int(node.value())
        if node.text().strip():
            raise Invalid(f'has both a value and {attribute}="true"', "remove one")
        return "actual"

    return parse
