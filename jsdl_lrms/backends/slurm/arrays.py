"""Slurm's names for the members of arrays, and its limit on their size."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ...model.counts import Counts
from .listings import Fields

# Without these, squeue and sacct cut a long list of indices short, and squeue gives waiting members one row
# even where only some are held. Not every release has the option --array-unique, but any takes a variable.
WHOLE_LISTS = {"SLURM_BITSTR_LEN": "0", "SQUEUE_ARRAY_UNIQUE": "1"}
_MEMBERS = re.compile(r"(\d+)_(?:(\d+)|\[([\d,:-]+)(?:%\d+)?\])", re.ASCII)
_RUN = re.compile(r"(\d{1,7})(?:-(\d{1,7})(?::([1-9]\d*))?)?", re.ASCII)


def read_members(text: str) -> tuple[str, Sequence[int] | None]:
    """The job's id, and the indices in `7_3` or `7_[1-9:2,12%4]`. Raises ValueError if any is unclear."""
    if "_" not in text:
        return text, None
    if not (found := _MEMBERS.fullmatch(text)):
        raise ValueError(text)
    indices: list[int] = []
    for part in (found[2] or found[3]).split(","):
        if not (run := _RUN.fullmatch(part)):
            raise ValueError(text)
        indices += range(int(run[1]), int(run[2] or run[1]) + 1, int(run[3] or 1))
    return found[1], indices


def gathered(ids: Iterable[str]) -> list[str]:
    """Members of one array as one name, so that none starts in the place of one just cancelled."""
    plain, arrays = [], defaultdict(list)
    for id in ids:
        job, _, index = id.partition("_")
        if index:
            arrays[job].append((int(index), int(index)))
        else:
            plain.append(id)
    for job, indices in arrays.items():
        runs = [f"{low}-{high}" if high > low else f"{low}" for low, high in Counts.merged(indices).runs]
        plain += [f"{job}_[{','.join(runs[at : at + 1000])}]" for at in range(0, len(runs), 1000)]
    return plain


def size_limit(config: Fields) -> int:
    tasks = re.findall(r"\bmax_array_tasks=(\d+)", config.get("SchedulerParameters", ""))
    return min(map(int, [config["MaxArraySize"], *tasks]))
