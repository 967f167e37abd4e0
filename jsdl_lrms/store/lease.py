"""Which caller is at work on a submission, and whether it still lives."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from ..frozen import Frozen, replace

# Those of this process. It knows of their end even if the disk was too full to say so.
_held: set[str] = set()


class Lease(Frozen, kw_only=True):
    host: str
    pid: int
    # Tells the threads of one process apart.
    token: str = ""
    # In Unix time. A caller on another host counts as alive until then.
    until: float

    def lasting(self, seconds: float) -> Self:
        return replace(self, until=time.time() + seconds)

    def is_alive(self) -> bool:
        if time.time() > self.until:
            return False
        if self.host != os.uname().nodename:
            return True
        if self.pid == os.getpid():
            return self.token in _held
        try:
            os.kill(self.pid, 0)
        except (ProcessLookupError, PermissionError):
            return False
        return True


@contextmanager
def new_lease(seconds: float) -> Iterator[Lease]:
    """A lease for this caller, which counts for nothing until it is in a journal."""
    token = os.urandom(8).hex()
    _held.add(token)
    try:
        yield Lease(host=os.uname().nodename, pid=os.getpid(), token=token, until=time.time() + seconds)
    finally:
        _held.discard(token)
