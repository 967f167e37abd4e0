"""Workers: the few jobs of a scheduler's inside which many members run."""

from dataclasses import dataclass

# The members' values are in files of so many rows, so that a worker never holds them all.
ROWS_IN_FILE = 1000


@dataclass(frozen=True, kw_only=True)
class Workers:
    count: int
    # How many members each runs at a time.
    slots: int = 1
    # None leaves it to the scheduler.
    wall_time: int | None = None


def shared_folder(folder: str) -> str:
    """Returns where the workers of the array in this folder have their rows, lanes, cancels and logs."""
    return f"{folder}/workers"
