"""Reads a resource of `-l` that is a site's own, as `script_resources` in its profile explains it."""

from collections.abc import Callable

from ...model.findings import shown
from .directives import Directive
from .draft import Draft
from .values import clock, count, size, yes_or_no

_PARSERS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("MemoryPerCPU", "IndividualPhysicalMemory", "TotalPhysicalMemory"), size),
    **dict.fromkeys(("IndividualDiskSpace", "TotalDiskSpace"), size),
    **dict.fromkeys(("IndividualGPUCount", "TotalGPUCount"), lambda text: count(text, 0)),
    "WallTime": clock,
    "ExclusiveExecution": yes_or_no,
}


def resource_name(directive: Directive) -> str:
    return directive.written.removeprefix("-l ")


def site_meaning(draft: Draft, directive: Directive) -> str | None:
    meanings = {name.lower(): element for name, element in draft.target.site.script_resources.items()}
    return meanings.get(resource_name(directive).lower())


def unknown_resource(directive: Directive) -> str:
    """How to mend a resource that nothing explains."""
    name = shown(resource_name(directive))
    entry = f'under [script_resources] in the site profile, give "{name}" the element that it stands for'
    return f"{entry}, such as MemoryPerCPU, or give --ignore {name}"


def read_resource(draft: Draft, directive: Directive, element: str) -> None:
    """A resource without a value is one that is true."""
    name, is_flag = resource_name(directive), directive.value is None
    text = "true" if is_flag else draft.filled(directive)
    if element == "ignore":
        draft.unused(directive, "the site profile says that it changes nothing here")
    elif element == "whole-nodes":
        draft.state(directive, "TotalResourceCount", count("1" if is_flag else text))
        draft.state(directive, "ExclusiveExecution", True)
    elif element == "HostResource":
        draft.add(directive, element, f"{name}={text}")
    elif element == "Constraint":
        feature = name if text.lower() == "true" else text
        draft.state(directive, element, "&".join(filter(None, (draft.values.get(element), feature))))
    else:
        value = _PARSERS.get(element, str)("1" if is_flag else text)
        # Of several limits on memory, the job may need the largest.
        both = (value, draft.values.get(element, value)) if element == "MemoryPerCPU" else (value,)
        draft.state(directive, element, max(both))  # type: ignore[type-var]
