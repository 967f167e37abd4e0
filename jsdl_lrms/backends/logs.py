"""The end of a job's log, where a scheduler leaves its last words."""

from ..transports.base import Transport

_TAIL_BYTES = 16384


def last_words(transport: Transport, path: str) -> str:
    _, size = transport.read_part(path, 0, 0)
    tail, _ = transport.read_part(path, max(0, size - _TAIL_BYTES), _TAIL_BYTES)
    # The log of a job that was requeued also has the endings of its earlier attempts.
    return tail.decode(errors="replace").rpartition("jsdl: attempt")[2]
