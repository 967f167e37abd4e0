"""2,000 distinct documents of one shape, from XML text to job ids, beside PSI/J one at a time.

Run as `python -m benchmarks.many`. It starts a sandbox, and exits 1 if the target is missed.
"""

import sys
from statistics import median
from uuid import uuid4

from jsdl_lrms import Client, loads

from . import peers
from .bench import PARKED, cluster, document

# PSI/J takes as long for each job, so a tenth of them gives its pace.
_DOCUMENTS, _OF_THE_PEER, _ROUNDS = 2000, 200, 5
_TARGET = 15


def through(client: Client, *, with_keys: bool) -> peers.Way:
    def submit(numbers: range) -> list[str]:
        keys = [uuid4().hex for _ in numbers] if with_keys else None
        return [each.id for each in client.submit_many([loads(document(n)) for n in numbers], keys)]

    return submit


def main() -> int:
    with cluster([4], PARKED) as client:
        ways = {
            "PSI/J": (peers.through_psij(), _OF_THE_PEER),
            "submit_many": (through(client, with_keys=False), _DOCUMENTS),
            "submit_many, with keys": (through(client, with_keys=True), _DOCUMENTS),
        }
        seconds = peers.race(ways, _ROUNDS)
    gains = {name: peers.ratio(seconds["PSI/J"], own) for name, own in seconds.items()}
    for name, own in seconds.items():
        target = f" (target: at least {_TARGET})" if name != "PSI/J" else ""
        print(f"{name}: {1000 * median(own):.2f} ms a job, {gains[name]:.1f} times as fast as PSI/J{target}")
    return int(min(gains["submit_many"], gains["submit_many, with keys"]) < _TARGET)


if __name__ == "__main__":
    sys.exit(main())
