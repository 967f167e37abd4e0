"""Pieces of documents in the vendors' dialects."""

from ...support import document, posix

VENDORS = {
    "u": "http://www.unicore.eu/unicore/jsdl-extensions",
    "arc": "http://www.nordugrid.org/ws/schemas/jsdl-arc",
    "genii": "http://vcgr.cs.virginia.edu/jsdl/genii",
    "mpi": "urn:gridsam:mpi",
    "saga": "http://www.in2p3.fr/jsdl-extension",
}
DECLARED = " ".join(f'xmlns:{prefix}="{namespace}"' for prefix, namespace in VENDORS.items())


def job(application=None, *parts, **named):
    xml = document(application or posix(), *parts, **named)
    return xml.replace("<JobDefinition ", f"<JobDefinition {DECLARED} ")


def request(name, value):
    return f"<u:ResourceRequest><u:Name>{name}</u:Name><u:Value>{value}</u:Value></u:ResourceRequest>"


def wallclock(part, seconds, attributes=""):
    return f"<genii:WallclockTime><{part}{attributes}>{seconds}</{part}></genii:WallclockTime>"


def staging(more):
    return f"<DataStaging><FileName>f</FileName><CreationFlag>overwrite</CreationFlag>{more}</DataStaging>"


QUEUE = "<arc:QueueName>fast</arc:QueueName>"
MPI = "<mpi:MPIApplication><posix:Executable>a.out</posix:Executable>{}</mpi:MPIApplication>"
