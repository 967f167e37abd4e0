"""What the reader knows of names that stand where the standard does not put them."""

import re
from functools import lru_cache

from ...model import vocabulary
from ...model.vocabulary import CORE, CREDENTIAL, HPCPA, LRMS, PARALLEL, POSIX, SPMD, TEMPORAL
from .vendors import remarks

_VARIANT = re.compile(
    r"https?://(?:schemas|www)\.(?:ggf|ogf|example)\.org/(?:jsdl/)?\d{4}/\d\d/(jsdl(?:-[a-z]+)?)/?"
)
_BY_LAST_WORD = {
    "jsdl": CORE,
    "jsdl-posix": POSIX,
    "jsdl-hpcpa": HPCPA,
    "jsdl-hpcp": HPCPA,
    "jsdl-spmd": SPMD,
    "jsdl-par": PARALLEL,
}
_OTHERS = {LRMS: LRMS, TEMPORAL: TEMPORAL, "http://schemas.ogf.org/hpcp/2007/01/fs": CREDENTIAL}


@lru_cache(maxsize=64)
def standard_namespace(namespace: str) -> str | None:
    """The namespace that this one is, or is a known variant of."""
    if variant := _VARIANT.fullmatch(namespace):
        return _BY_LAST_WORD.get(variant[1])
    return _OTHERS.get(namespace)


# Misplaced, or inside something unknown, these would be lost; so they are refused wherever they stand.
REQUIREMENTS = frozenset(
    name.lower()
    for name in (
        *remarks.REQUIREMENTS,
        *vocabulary.RESOURCE_RANGES,
        *vocabulary.LIMITS,
        *vocabulary.EXTENSION_VALUES,
        *vocabulary.EXTENSION_LISTS,
        *vocabulary.TIMES,
        *vocabulary.EXECUTION_TIMES,
        *vocabulary.EXECUTION_STEPS,
        *("ExecutionTimes", "ExecutionIncrementStep", "AllEvents", "Event", "ApplicationJob", "JobsFlow"),
        *("ApplicationProject", "Sweep"),
        *("Resources", "CandidateHosts", "FileSystem", "ExclusiveExecution", "JobProject"),
        *("OperatingSystem", "CPUArchitecture", "UserName", "GroupName", "DataStaging"),
        *("Executable", "Argument", "Input", "Output", "Error", "WorkingDirectory", "Environment"),
        *("NumberOfProcesses", "ProcessesPerHost", "ThreadsPerProcess", "SPMDVariation", "Parallelism"),
    )
)
