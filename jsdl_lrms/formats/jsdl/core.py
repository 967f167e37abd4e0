"""JobDefinition and its sections."""

from collections.abc import Collection
from typing import Any

from lxml import etree

from ...frozen import replace
from ...model.flow_order import flow_name
from ...model.job import Application, Job
from ...model.vocabulary import CORE, HPCPA, LRMS, PARALLEL, POSIX, SPMD, TEMPORAL
from .events import read_events
from .extension import read_script
from .nodes import Children, Node, local_name, only
from .parallel import read_parallel
from .process import read_hpcpa, read_posix
from .resources import read_resources
from .spmd import has_only_counts, read_spmd
from .staging import read_stagings
from .vendors import gridsam, grisu
from .vendors.synonyms import with_synonyms

_READERS = {
    "POSIXApplication": read_posix,
    "HPCProfileApplication": read_hpcpa,
    "SPMDApplication": read_spmd,
    "MPIApplication": gridsam.read_mpi,
}
_APPLICATIONS = {
    "POSIXApplication": POSIX,
    "HPCProfileApplication": HPCPA,
    "SPMDApplication": SPMD,
    "ParallelApplication": PARALLEL,
} | gridsam.APPLICATIONS
_DEFINITION = {"JobDescription": CORE} | _APPLICATIONS
DESCRIPTION = (
    dict.fromkeys(("JobIdentification", "Application", "Resources", "DataStaging"), CORE)
    | _APPLICATIONS
    | {"AllEvents": TEMPORAL}
)
_IDENTIFICATION = dict.fromkeys(("JobName", "Description", "JobAnnotation", "JobProject"), CORE)
_SEQUENCE = ("ApplicationName", "ApplicationVersion", "Description")
_APPLICATION = dict.fromkeys(_SEQUENCE, CORE) | _APPLICATIONS | {"Script": LRMS} | grisu.APPLICATION


def read_definition(node: Node, names: Collection[str] = ()) -> Job:
    node.attribute("id")
    definition = node.children(_DEFINITION, requirements=False)
    definition.require("JobDescription", "describe the job in one")
    for extra in definition.named("JobDescription")[1:]:
        extra.refuse(
            "is not the first, and only one may appear", "remove it, or order the jobs in an ApplicationJob"
        )
        definition.nodes.remove(extra)
    description = definition.inside("JobDescription", DESCRIPTION, requirements=False)
    return read_description(description, definition.named(*_APPLICATIONS), names)


def written_name(description: etree._Element) -> str:
    """The JobName, before the description is read."""
    names = (xml for section in description for xml in section if local_name(xml.tag).lower() == "jobname")
    return next(((xml.text or "").strip() for xml in names), "")


def read_description(description: Children, strays: list[Node], names: Collection[str] = ()) -> Job:
    """`names` are those of the jobs in its flow."""
    identification = description.inside("JobIdentification", _IDENTIFICATION, requirements=False)
    strays = strays + description.named(*_APPLICATIONS)
    application = description.inside("Application", _APPLICATION, sequence=_SEQUENCE)
    name = identification.value("JobName")
    own = flow_name(name or "")
    job = Job(
        name=name,
        description=identification.value("Description"),
        annotations=identification.values("JobAnnotation"),
        projects=identification.values("JobProject"),
        application=_application(application, strays),
        resources=read_resources(description, application.named(*grisu.APPLICATION)),
        data_staging=read_stagings(description.named("DataStaging")),
        events=read_events(description, own, names or [own]),
    )
    return with_synonyms(job, description.parent.reading.synonyms)


def _process(nodes: list[Node]) -> Application:
    by_name = {node.name: node for node in nodes} if len(nodes) == 2 else {}
    posix, spmd = by_name.get("POSIXApplication"), by_name.get("SPMDApplication")
    if posix and spmd and has_only_counts(spmd):
        spmd.tolerate("has no command, and runs that of the POSIXApplication", "move the command into it")
        return replace(read_posix(posix), spmd=read_spmd(spmd).spmd)
    process = only(nodes)
    return _READERS[process.name](process) if process else Application()


def _application(children: Children, strays: list[Node]) -> Application:
    children.remarks("Description")
    for stray in strays:
        stray.tolerate("stands outside Application", "move it there")
    candidates = Children(children.parent, children.nodes + strays) if strays else children
    application = _process(candidates.named(*_READERS))
    parallel = candidates.only("ParallelApplication")
    beside: dict[str, Any] = {
        "name": children.value("ApplicationName"),
        "version": children.value("ApplicationVersion"),
        "parallel": read_parallel(parallel) if parallel else None,
        "script": read_script(children),
    }
    return application if set(beside.values()) == {None} else replace(application, **beside)
