"""SPMDApplication."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from ...model.job import Application, Spmd
from ...model.vocabulary import LIMITS, POSIX, SPMD, XSI
from .nodes import Invalid, Node
from .process import HPCPA_CHILDREN, read_process
from .values import flag, trimmed, whole, word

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
    children = children.without_empty("ProcessesPerHost", "ThreadsPerProcess", *nil)
    children.require("SPMDVariation", "name the parallel environment, such as MPI or OpenMPI")
    processes = children.value("NumberOfProcesses", _count_or_actual("actualTotalCPUCount"))
    threads = children.value("ThreadsPerProcess", _count_or_actual("actualIndividualCPUCount"))
    if processes == threads == "actual":
        children.named("ThreadsPerProcess")[0].refuse(
            "actualIndividualCPUCount cannot stand beside NumberOfProcesses' actualTotalCPUCount",
            "give one of them a number",
        )
        threads = None
    spmd = Spmd(
        variation=children.value("SPMDVariation", word) or "",
        processes=processes,
        processes_per_host=children.value("ProcessesPerHost", whole(1)),
        threads=threads,
    )
    return replace(read_process(children), spmd=spmd)


def _count_or_actual(attribute: str) -> Callable[[Node], int | Literal["actual"]]:
    def parse(node: Node) -> int | Literal["actual"]:
        node.attribute("nil")
        # The specification's text has it in camel case, and its schema in lower case.
        if not flag(node, attribute.lower(), attribute):
            if not trimmed(node):
                raise Invalid("is empty", f'give it a number, or {attribute}="true"')
            return whole(1)(node)
        if trimmed(node):
            raise Invalid(f'has both a value and {attribute}="true"', "remove one")
        return "actual"

    return parse
