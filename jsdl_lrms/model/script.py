"""A job script, as the program of a job."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from .counts import Counts
from .findings import Invalid, shown

MAX_SCRIPT_BYTES = 2**20
MAX_INDICES = 1_000_000
# The variable that holds a member's index in the array of a job script.
ARRAY_INDEX = "JSDL_ARRAY_INDEX"
# The SPMDVariation of a job that has tasks, and whose script starts them.
OWN_TASKS = "script"
_TMPDIR = r"\bTMPDIR\b|\$\{?TMP\b|PBS_JOBFS"
# The kinds of job script, each with its names for the temporary directory that its scheduler gives a job.
SCHEDULERS = {"slurm": "SLURM_TMPDIR", "pbs": _TMPDIR, "grid-engine": _TMPDIR}


@dataclass(frozen=True, kw_only=True)
class Script:
    """The text of a job script. It runs once, whole, and its directives are comments by then."""

    text: str
    scheduler: str
    """The scheduler that it was written for, whose variables it gets: `slurm`, `pbs` or `grid-engine`."""
    shell: str | None = None
    """What runs it, in place of the interpreter that its first line names."""
    array: str | None = None
    """The indices of its array, such as `1-9:2`. Each member has its own in `JSDL_ARRAY_INDEX`."""

    @property
    def interpreter(self) -> tuple[str, ...]:
        """The program and, as Linux reads a `#!` line, at most one argument."""
        first = re.match(r"\s*#!(.*)", self.text)
        return tuple((self.shell or (first[1] if first else "")).strip().split(None, 1)) or ("/bin/bash",)


def expects_tmpdir(script: Script) -> bool:
    return bool(re.search(SCHEDULERS[script.scheduler], script.text))


def check_script(script: Script) -> Script:
    """Returns it, or raises `Invalid`."""
    if not isinstance(script, Script) or not isinstance(script.text, str):
        raise TypeError('script takes Script(text="...", scheduler="...")')
    if script.scheduler not in SCHEDULERS:
        raise Invalid("does not say which scheduler it is for", f"name one of {', '.join(SCHEDULERS)}")
    if len(script.text.encode(errors="replace")) > MAX_SCRIPT_BYTES:
        cause = f"is larger than the limit of {MAX_SCRIPT_BYTES >> 20} MiB"
        raise Invalid(cause, "keep its data in a file of its own")
    if "\0" in script.text:
        raise Invalid("holds a NUL character", "save it as UTF-8, and not as UTF-16")
    if not all(word.isprintable() for word in script.interpreter):
        raise Invalid("the name of its interpreter holds an invisible character", "type the first line again")
    if script.array is not None:
        array_indices(script.array)
    return script


def array_indices(text: str) -> range | list[int]:
    """The indices in `1-9:2,20`, in order."""
    runs = []
    for part in text.split(","):
        found = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9})(?::(\d{1,9}))?)?", part.strip(), re.ASCII)
        if not found or int(found[2] or found[1]) < int(found[1]) or not int(found[3] or 1):
            raise Invalid(f"{shown(part)!r} is not a range of indices, such as 1-100 or 0-20:5")
        runs.append(range(int(found[1]), int(found[2] or found[1]) + 1, int(found[3] or 1)))
    if sum(map(len, runs)) > MAX_INDICES:
        raise Invalid(f"has more members than the limit of {MAX_INDICES:,}", "split the array")
    return runs[0] if len(runs) == 1 else sorted({index for run in runs for index in run})


def is_one_range(indices: Sequence[int]) -> bool:
    """Whether there are several, and all are equally far apart."""
    return len({after - before for before, after in pairwise(indices)}) == 1


def array_spec(indices: Sequence[int], max_running: int | None = None) -> str:
    """Rising indices as the schedulers write them, such as `1-9:2%4`."""
    if is_one_range(indices):
        step = indices[1] - indices[0]
        spec = f"{indices[0]}-{indices[-1]}{f':{step}' if step > 1 else ''}"
    else:
        spec = ",".join(f"{low}-{high}" if high > low else f"{low}" for low, high in Counts.of(*indices).runs)
    return f"{spec}%{max_running}" if max_running else spec
