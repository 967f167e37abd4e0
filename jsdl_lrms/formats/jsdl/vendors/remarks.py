"""Vendors' elements that are not read: those that surely ask for nothing, and those that surely do."""

from ....model.vocabulary import CORE, POSIX
from .namespaces import ARC, GRISU, JSAGA, UNICORE

_NO_MAIL = "no mail is sent"
_NO_LOG = "the job's folder holds its logs"
_DIRECT = "each file is transferred by itself"
# Why each has no effect; by namespace, name and, where only one value is harmless, that value.
_HARMLESS = {
    (ARC, "LocalLogging", None): _NO_LOG,
    (ARC, "Notify", None): _NO_MAIL,
    (CORE, "AlwaysStageOut", None): "files are always staged out, after a failed run too",
    (CORE, "HandleAsArchive", "false"): "nothing is ever packed or unpacked",
    (GRISU, "GrisuTemplate", None): _NO_MAIL,
    (GRISU, "PbsDebug", None): _NO_LOG,
    (JSAGA, "Sandbox", None): _DIRECT,
    (JSAGA, "Shared", None): _DIRECT,
    (POSIX, "Email", None): _NO_MAIL,
    (UNICORE, "IgnoreFailure", "false"): "a failed transfer always fails the job",
    (UNICORE, "ReadOnly", None): "the file is copied, not linked",
}

# These change what runs, where, when or how often, so they are refused wherever they are not read.
REQUIREMENTS = (
    *("CandidateTarget", "QueueName", "RunTimeEnvironment", "ProcessingStartTime", "JoinOutputs"),
    *("IsExecutable", "WallclockTime", "GPUCountPerNode", "GPUMemoryPerNode", "MPIApplication"),
    *("ProcessorCount", "Parametric", "ResourceRequirements", "InstanceDefinition", "ImageDefinition"),
    *("ResourceRequest", "InlineData", "UserPreCommand", "UserPostCommand"),
)


def why_harmless(namespace: str, name: str, text: str) -> str | None:
    return _HARMLESS.get((namespace, name, None)) or _HARMLESS.get((namespace, name, text.strip().lower()))
