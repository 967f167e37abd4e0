"""Reads what a PBS script says of its nodes: `select` and `place`, or the older `nodes:ppn` and its like."""

from collections.abc import Callable, Mapping

from ...frozen import replace
from ...model.findings import Invalid
from .directives import Directive
from .draft import Draft
from .site_resources import read_resource, site_meaning
from .values import count, matched, size

OF_THE_SHAPE = (
    "select",
    "place",
    "nodes",
    "procs",
    "ncpus",
    "mpiprocs",
    "mem",
    "vmem",
    "ngpus",
    "gpus",
    "host",
)
_COUNTS: dict[str, tuple[str, Callable[[str], object]]] = {
    "ncpus": ("IndividualCPUCount", count),
    "mpiprocs": ("ProcessesPerHost", count),
    "ompthreads": ("ThreadsPerProcess", count),
    "mem": ("IndividualPhysicalMemory", size),
    "ngpus": ("IndividualGPUCount", lambda text: count(text, 0)),
}
_GPU_TYPES = ("gpu_type", "gpu_model", "gputype")
Chunk = tuple[int, dict[str, str]]


def read_shape(draft: Draft, given: Mapping[str, Directive]) -> None:
    """`given` has the resources of `OF_THE_SHAPE` that the script names."""
    # What PBS itself assumes where the script has no `place`.
    arrangement = "" if "select" in given or "procs" in given else "scatter" if "nodes" in given else "pack"
    for name, each in given.items():
        with draft.reading(each):
            if "select" in given and name not in ("select", "place"):
                raise Invalid("PBS takes none of these beside select", "write it in the chunks of select")
            if name == "place" and "select" not in given:
                raise Invalid("PBS takes it only beside select", "add a select, or remove it")
            if name == "place":
                arrangement = _place(draft, each)
            elif name in ("select", "nodes"):
                _chunks(draft, each, (_select if name == "select" else _nodes)(draft.filled(each)))
            else:
                _job_wide(draft, each, name, given)
    # To the model a node is a host of its own, so it takes an option to leave the placing to PBS.
    if draft.is_own and given and "place" not in given:
        first, options = next(iter(given.values())), draft.lists["SchedulerOption"]
        draft.row(first, "SchedulerOption", str(len(options)), f"place is {arrangement or 'not given'}")
        options.append(f"-l place={arrangement}")
    if not draft.is_own and "select" in given:
        _without_hosts(draft, arrangement)


def _select(text: str) -> list[Chunk]:
    chunks = []
    for chunk in text.split("+"):
        parts = chunk.split(":")
        number = 1 if "=" in parts[0] else count(parts.pop(0))
        pairs = (
            matched(r"([a-z][\w-]*)=([^=\s]+)", part, "a resource and its value").groups() for part in parts
        )
        chunks.append(
            (number, {name.lower() if name.lower() in _COUNTS else name: value for name, value in pairs})
        )
    return chunks


def _nodes(text: str) -> list[Chunk]:
    """Converts as PBS does. A word in the place of the count is a host, and a later one a property."""
    chunks = []
    for chunk in text.split("+"):
        first, *parts = chunk.split(":")
        is_host = not first[:1].isdigit()
        resources = {"host": matched(r"\w[\w.-]*", first, "a host's name")[0]} if is_host else {}
        resources["ncpus"] = "1"
        for part in parts:
            name, value = matched(r"([a-z][\w.-]*)(?:=([\w.-]+))?", part, "a property, or ppn=N").groups()
            names = {"ppn": ("ncpus", "mpiprocs"), "gpus": ("ngpus",)}.get(name.lower(), (name,))
            resources |= dict.fromkeys(names, value or "True")
        chunks.append((1 if is_host else count(first), resources))
    return chunks


def _chunks(draft: Draft, directive: Directive, chunks: list[Chunk]) -> None:
    for _, resources in chunks:
        for name in resources.keys() & _COUNTS:
            _COUNTS[name][1](resources[name])
    hosts = [resources["host"] for number, resources in chunks if "host" in resources and number == 1]
    is_pinned = len({*hosts}) == len(chunks)
    kinds = [
        {name: value for name, value in each.items() if not (is_pinned and name == "host")}
        for _, each in chunks
    ]
    if any(kind != kinds[0] for kind in kinds) or {"host", "vnode"} & kinds[0].keys():
        selection = "+".join(":".join([str(n), *map("=".join, each.items())]) for n, each in chunks)
        passed = replace(directive, name="-l select", value=selection)
        draft.pass_on(passed, mend="ask for chunks that are all alike")
        return
    draft.state(directive, "TotalResourceCount", sum(number for number, _ in chunks))
    draft.add(directive, "HostName", *(hosts if is_pinned else ()))
    for name, value in kinds[0].items():
        part = Directive(f"-l {name}", value, directive.line, f"-l {name}")
        if name in _COUNTS:
            draft.set(part, *_COUNTS[name])
        elif draft.is_own:
            draft.add(part, "HostResource", f"{name}={value}")
        else:
            usual = "GPUType" if name.lower() in _GPU_TYPES else "HostResource"
            read_resource(draft, part, site_meaning(draft, part) or usual)


def _job_wide(draft: Draft, directive: Directive, name: str, given: Mapping[str, Directive]) -> None:
    is_spread = "nodes" in given or "procs" in given
    if name == "procs":
        draft.set(directive, "NumberOfProcesses", count)
    elif name == "host":
        draft.add(directive, "HostName", draft.filled(directive))
    elif name == "vmem" and (draft.is_own or "mem" in given):
        draft.set(directive, "TotalVirtualMemory", size)
    elif name in ("mem", "vmem"):
        draft.set(directive, "TotalPhysicalMemory" if is_spread else "IndividualPhysicalMemory", size)
    elif name in ("ngpus", "gpus"):
        draft.set(directive, "TotalGPUCount" if is_spread else "IndividualGPUCount", _COUNTS["ngpus"][1])
    elif is_spread:
        raise Invalid("cannot stand beside nodes or procs", "write nodes=N:ppn=M, or use select")
    else:
        draft.set(directive, *_COUNTS[name])
        draft.values["TotalResourceCount"] = 1


def _place(draft: Draft, directive: Directive) -> str:
    """Returns the arrangement."""
    word = r"(?:free|pack|scatter|vscatter|excl|exclhost|shared|group=[\w-]+)"
    words = matched(f"{word}(?::{word})*", draft.filled(directive), "a placement such as scatter:excl")[
        0
    ].split(":")
    if draft.is_own or any(each.startswith("group=") for each in words):
        draft.pass_on(directive)
    elif {"excl", "exclhost"} & {*words}:
        draft.state(directive, "ExclusiveExecution", True)
    else:
        draft.row(directive, "TotalResourceCount")
    return next((each for each in words if each in ("free", "pack", "scatter", "vscatter")), "")


def _without_hosts(draft: Draft, arrangement: str) -> None:
    """Other schedulers have no chunks. Each becomes a node, unless they are packed or are single tasks."""
    values = draft.values
    chunks, cpus = values.get("TotalResourceCount", 1), values.get("IndividualCPUCount")
    if chunks == 1 or draft.lists["HostName"]:
        return
    are_tasks = values.get("ProcessesPerHost", 1) == 1 and not values.get("IndividualGPUCount")
    if arrangement == "pack":
        values.setdefault("ProcessesPerHost", 1)
        for element in (
            "IndividualCPUCount",
            "ProcessesPerHost",
            "IndividualPhysicalMemory",
            "IndividualGPUCount",
        ):
            if element in values:
                values[element] *= chunks
        values["TotalResourceCount"] = 1
    elif are_tasks and (arrangement == "free" or (cpus == 1 and not arrangement)):
        for element in ("TotalResourceCount", "IndividualCPUCount", "ProcessesPerHost", "ThreadsPerProcess"):
            values.pop(element, None)
        values |= {"NumberOfProcesses": chunks} | ({"ThreadsPerProcess": cpus} if (cpus or 1) > 1 else {})
        if memory := values.pop("IndividualPhysicalMemory", None):
            values["MemoryPerCPU"] = -(-memory // (cpus or 1))
        moved = {"IndividualPhysicalMemory": "MemoryPerCPU"}
        counts = ("TotalResourceCount", "IndividualCPUCount", "ProcessesPerHost", "ThreadsPerProcess")
        moved |= dict.fromkeys(counts, "NumberOfProcesses")
        draft.rows[:] = [replace(row, name=moved.get(row.name, row.name)) for row in draft.rows]
