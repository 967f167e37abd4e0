"""JobDefinition and its sections."""

from dataclasses import replace

from ..model.job import Application, Job
from ..model.vocabulary import CORE, HPCPA, PARALLEL, POSIX, SPMD
from .nodes import Children, Node, only
from .parallel import read_parallel
from .process import read_hpcpa, read_posix
from .resources import read_resources
from .spmd import read_spmd
from .staging import read_stagings
from .values import label, trimmed, word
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
_DESCRIPTION = (
    dict.fromkeys(("JobIdentification", "Application", "Resources", "DataStaging"), CORE) | _APPLICATIONS
)
_IDENTIFICATION = dict.fromkeys(("JobName", "Description", "JobAnnotation", "JobProject"), CORE)
_SEQUENCE = ("ApplicationName", "ApplicationVersion", "Description")
_APPLICATION = dict.fromkeys(_SEQUENCE, CORE) | _APPLICATIONS | grisu.APPLICATION


def read_definition(node: Node) -> Job:
    node.attribute("id")
    definition = node.children(_DEFINITION, requirements=False)
    definition.require("JobDescription", "describe the job in one")
    description = definition.inside("JobDescription", _DESCRIPTION, requirements=False)
    identification = description.inside("JobIdentification", _IDENTIFICATION, requirements=False)
    strays = definition.named(*_APPLICATIONS) + description.named(*_APPLICATIONS)
    application = description.inside("Application", _APPLICATION, sequence=_SEQUENCE)
    job = Job(
        name=identification.value("JobName", trimmed),
        description=identification.value("Description", trimmed),
        annotations=identification.values("JobAnnotation", trimmed),
        projects=identification.without_empty("JobProject").values("JobProject", word),
        application=_application(application, strays),
        resources=read_resources(description, application.named(*grisu.APPLICATION)),
        data_staging=read_stagings(description.named("DataStaging")),
    )
    return with_synonyms(job, node.reading.synonyms)


def _application(children: Children, strays: list[Node]) -> Application:
    children.remarks("Description")
    for stray in strays:
        stray.tolerate("stands outside Application", "move it there")
    candidates = Children(children.parent, children.nodes + strays)
    process, parallel = only(candidates.named(*_READERS)), candidates.only("ParallelApplication")
    return replace(
        _READERS[process.name](process) if process else Application(),
        name=children.value("ApplicationName", label),
        version=children.value("ApplicationVersion", label),
        parallel=read_parallel(parallel) if parallel else None,
    )
