"""Asking Slurm whether a job could ever run: each command beside its parser."""

import re

from ...model.errors import Unreachable, refusal
from ...transports.base import Reply
from .sbatch import complaint, raise_for_failure

TEST_COMMAND = ("sbatch", "--test-only")
PARTITIONS_COMMAND = ("sinfo", "--all", "--noheader", "--format=%R %a %l")
_FORECAST = re.compile(r"Job \d+ (to start at .* in partition (\S+))")


def read_forecast(reply: Reply) -> tuple[str, str | None]:
    """What Slurm expects, and the partition that it chose."""
    if reply.code:
        raise_for_failure(reply)
        raise Unreachable(f"sbatch gave no sure answer: {complaint(reply)}")
    found = _FORECAST.search(reply.stderr)
    return (f"Slurm expects it {found[1]}", found[2]) if found else ("Slurm would accept it", None)


def read_obstacles(reply: Reply, queues: list[str], wall_time: int | None, qos: str | None) -> list[str]:
    """The test passes jobs that would then wait for ever. Raises `Refused`, or returns the doubts."""
    if reply.code:
        raise Unreachable(f"sinfo failed: {complaint(reply)}")
    rows = [row for row in map(str.split, reply.stdout.splitlines()) if len(row) == 3 and row[0] in queues]
    long_enough = [row for row in rows if (wall_time or 0) <= _seconds(row[2])]
    doubts = []
    if rows and not long_enough:
        limits = ", ".join(dict.fromkeys(f"{name} allows {limit}" for name, _, limit in rows))
        cause = f"its {wall_time} s are above its queue's time limit ({limits})"
        if not qos:
            raise refusal(f"the job would wait for ever: {cause}", "ask for less time, or another queue")
        doubts.append(f"{cause}, unless the QoS {qos} lifts that")
    if rows and all(state != "up" for _, state, _ in long_enough or rows):
        doubts.append("its queue starts no jobs at present")
    return doubts


def _seconds(limit: str) -> float:
    """Of [[days-]hours:]minutes:seconds, or of a word for no limit."""
    if not re.fullmatch(r"\d+([-:]\d+)+", limit):
        return float("inf")
    fields = reversed(re.split("[-:]", limit))
    return sum(int(field) * unit for field, unit in zip(fields, (1, 60, 3600, 86400), strict=False))
