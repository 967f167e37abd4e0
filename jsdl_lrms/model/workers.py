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
    """Returns where the workers of the array in this folder have these files.

    - `members.N`: the values of ROWS_IN_FILE members, one on each line.
    - `lanes/LANE.NEXT.END` and `taken.INDEX`: empty files, by which a slot takes a member exactly once.
    - `successor.JOB` and `out-of-time`: a worker has queued that job in its place, or could queue none.
    - `cancelled/`: files with the indices of members that a client has cancelled.
    - `log.WORKER.ATTEMPT.SLOT.JOB`: the lines that a job would add to its claim, each after the member's
      index. Only one slot writes it.
    """
    return f"{folder}/workers"
