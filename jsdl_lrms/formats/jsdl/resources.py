"""Resources."""

from typing import Any

from ...model.findings import Invalid
from ...model.job import FileSystem, Resources
from ...model.values import file_system_name
from ...model.vocabulary import CORE, RESOURCE_RANGES
from .extension import EXTENSION_CHILDREN, read_extension
from .nodes import Children, Node
from .ranges import range_value
from .times import TIME_CHILDREN, read_times
from .vendors import arc, genesis, unicore

_MATCHING = ("CandidateHosts", "FileSystem", "ExclusiveExecution", "OperatingSystem", "CPUArchitecture")
_CHILDREN = dict.fromkeys((*_MATCHING, *RESOURCE_RANGES), CORE) | EXTENSION_CHILDREN | TIME_CHILDREN
_OF_VENDORS = arc.RESOURCES | genesis.RESOURCES | unicore.RESOURCES
_WITH_VENDORS = _CHILDREN | _OF_VENDORS
_SYSTEM = dict.fromkeys(("OperatingSystemType", "OperatingSystemVersion", "Description"), CORE)
_FILE_SYSTEM = dict.fromkeys(
    ("FileSystemType", "Description", "MountPoint", "MountSource", "DiskSpace"), CORE
)


def read_resources(description: Children, strays: list[Node]) -> Resources:
    for stray in strays:
        stray.tolerate("stands outside Resources", "move it there")
    inside = description.inside("Resources", _WITH_VENDORS)
    children = Children(inside.parent, inside.nodes + strays) if strays else inside
    if children.has_any(_OF_VENDORS):
        for read_synonyms in (arc.read_resources, genesis.read_resources, unicore.read_resources):
            read_synonyms(children)
    fields = children.fields(RESOURCE_RANGES, range_value)
    for names, read in (
        (_MATCHING, _matching),
        (EXTENSION_CHILDREN, read_extension),
        (TIME_CHILDREN, read_times),
    ):
        if children.has_any(names):
            fields |= read(children)
    return Resources(**fields)


def _matching(children: Children) -> dict[str, Any]:
    """The fields that say which hosts will do."""
    system = children.inside("OperatingSystem", _SYSTEM)
    system.remarks("Description")
    system_type = system.inside("OperatingSystemType", {"OperatingSystemName": CORE})
    architecture = children.inside("CPUArchitecture", {"CPUArchitectureName": CORE})
    return {
        "candidate_hosts": _hosts(children),
        "file_systems": _file_systems(children.named("FileSystem")),
        "exclusive_execution": children.value("ExclusiveExecution"),
        "operating_system": system_type.value("OperatingSystemName"),
        "operating_system_version": system.value("OperatingSystemVersion"),
        "cpu_architecture": architecture.value("CPUArchitectureName"),
    }


def _hosts(children: Children) -> list[str]:
    hosts = children.inside("CandidateHosts", {"HostName": CORE})
    if "CandidateHosts" in children and not len(hosts.parent.xml):
        hosts.parent.tolerate("names no host, so any host may be used", "remove it")
    return hosts.values("HostName")


def _file_systems(nodes: list[Node]) -> list[FileSystem]:
    found: dict[str, FileSystem] = {}
    for node in nodes:
        try:
            name = file_system_name(node.attribute("name"), found)
        except Invalid as invalid:
            node.refuse(invalid.cause, invalid.mend)
            continue
        node.record(name, of=name)
        # The two editions of the standard order these differently.
        children = node.children(_FILE_SYSTEM, sequence=())
        children.remarks("Description", "MountSource")
        found[name] = FileSystem(
            name=name,
            type=children.value("FileSystemType", of=name),
            mount_point=children.value("MountPoint", of=name),
            disk_space=children.value("DiskSpace", range_value, name),
        )
    return list(found.values())
