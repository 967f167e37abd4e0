"""Resources."""

from typing import Any

from ...model.job import FileSystem, Resources
from ...model.vocabulary import ARCHITECTURES, CORE, FILE_SYSTEM_TYPES, OPERATING_SYSTEMS, RESOURCE_RANGES
from .extension import EXTENSION_CHILDREN, read_extension
from .nodes import Children, Invalid, Node
from .ranges import range_value
from .times import TIME_CHILDREN, read_times
from .values import boolean, one_of, word, xml_name
from .vendors import arc, genesis, unicore

_MATCHING = ("CandidateHosts", "FileSystem", "ExclusiveExecution", "OperatingSystem", "CPUArchitecture")
_CHILDREN = dict.fromkeys((*_MATCHING, *RESOURCE_RANGES), CORE) | EXTENSION_CHILDREN | TIME_CHILDREN
_VENDORS_CHILDREN = arc.RESOURCES | genesis.RESOURCES | unicore.RESOURCES
_SYSTEM, _ARCHITECTURE = one_of(OPERATING_SYSTEMS), one_of(ARCHITECTURES)


def read_resources(description: Children, strays: list[Node]) -> Resources:
    for stray in strays:
        stray.tolerate("stands outside Resources", "move it there")
    inside = description.inside("Resources", _CHILDREN | _VENDORS_CHILDREN)
    children = Children(inside.parent, inside.nodes + strays)
    for read_synonyms in (arc.read_resources, genesis.read_resources, unicore.read_resources):
        read_synonyms(children)
    system = _inside(
        children, "OperatingSystem", "OperatingSystemType", "OperatingSystemVersion", "Description"
    )
    system.remarks("Description")
    system_type = _inside(system, "OperatingSystemType", "OperatingSystemName")
    architecture = _inside(children, "CPUArchitecture", "CPUArchitectureName")
    ranges: dict[str, Any] = {
        field: children.value(name, range_value) for name, field in RESOURCE_RANGES.items()
    }
    return Resources(
        candidate_hosts=_hosts(children),
        file_systems=_file_systems(children.named("FileSystem")),
        exclusive_execution=children.value("ExclusiveExecution", boolean),
        operating_system=system_type.value("OperatingSystemName", _SYSTEM),
        operating_system_version=system.value("OperatingSystemVersion", word),
        cpu_architecture=architecture.value("CPUArchitectureName", _ARCHITECTURE),
        **(read_extension(children) | read_times(children) | ranges),
    )


def _inside(children: Children, name: str, *grammar: str) -> Children:
    return children.inside(name, dict.fromkeys(grammar, CORE))


def _hosts(children: Children) -> list[str]:
    hosts = _inside(children, "CandidateHosts", "HostName")
    if "CandidateHosts" in children and not len(hosts.parent.xml):
        hosts.parent.tolerate("names no host, so any host may be used", "remove it")
    return hosts.without_empty("HostName").values("HostName", word)


def _file_systems(nodes: list[Node]) -> list[FileSystem]:
    grammar = dict.fromkeys(("FileSystemType", "Description", "MountPoint", "MountSource", "DiskSpace"), CORE)
    found: dict[str, FileSystem] = {}
    for node in nodes:
        try:
            name = xml_name(node.attribute("name"), "the file system's name")
            if name in found:
                raise Invalid(f"{name} is declared twice", "remove one")
        except Invalid as invalid:
            node.refuse(invalid.cause, invalid.mend)
            continue
        node.record(name, of=name)
        # The two editions of the standard order these differently.
        children = node.children(grammar, sequence=())
        children.remarks("Description", "MountSource")
        found[name] = FileSystem(
            name=name,
            type=children.value("FileSystemType", one_of(FILE_SYSTEM_TYPES), name),
            mount_point=children.value("MountPoint", word, name),
            disk_space=children.value("DiskSpace", range_value, name),
        )
    return list(found.values())
