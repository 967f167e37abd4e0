"""One owner's first page of jobs, among 100 stored submissions and among 100,000.

A new client reads the owner's first 50 jobs, 41 times from each store in turn.

Run as `python -m benchmarks.listing [SUBMISSIONS]`. It exits 1 if the target is missed.
"""

import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from statistics import median

from jsdl_lrms import Application, Client, Job
from jsdl_lrms.frozen import replace
from jsdl_lrms.store.progress import Entry
from jsdl_lrms.store.record import new_id
from jsdl_lrms.store.scope import Scope
from jsdl_lrms.store.store import Store
from jsdl_lrms.testing import FakeCluster

_SMALL, _LARGE, _PAGE, _ROUNDS = 100, 100_000, 50, 41
_TARGET = 2


def fill(home: Path, fake: FakeCluster, count: int) -> None:
    """Stores copies of one ended job: a page of `light`'s, half of `heavy`'s, the rest of others'."""
    fake.finish_next()
    with fake.client() as client:
        (status,) = client.submit(Job(application=Application(executable="solver"))).wait()
        model = client.context.find([status.id])[0].journal.record
    store = Store(home)
    for number in range(count):
        is_light = number % (count // _PAGE) == 0
        id, owner = new_id(), "light" if is_light else "heavy" if number % 2 else f"user{number // 2 % 1000}"
        units = tuple(replace(unit, tag=id, job=id) for unit in model.units)
        created = model.created + timedelta(microseconds=number)
        record = replace(model, id=id, created=created, units=units, scope=Scope(owner))
        store.add(record, Entry(endings={id: replace(status, id=id, submission=id, owner=owner)}))
    store.complete_index(None)


def first_page(home: Path, owner: str, newest_first: bool) -> float:
    """Seconds, for a client that has read nothing yet."""
    began = time.perf_counter()
    with Client(home=home) as client:
        page = client.scoped(owner).jobs(limit=_PAGE, newest_first=newest_first)
    seconds = time.perf_counter() - began
    assert [status.owner for status in page] == [owner] * _PAGE
    return seconds


def main(large: int) -> int:
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder, FakeCluster(Path(folder, "fake")) as fake:
        homes = [Path(folder, str(count)) for count in (_SMALL, large)]
        for home in homes:
            fill(home, fake, int(home.name))
        for owner, told in (("light", f"with {_PAGE} jobs"), ("heavy", "with half of all jobs")):
            for newest_first in (False, True):
                rounds = [[first_page(home, owner, newest_first) for home in homes] for _ in range(_ROUNDS)]
                ratio = median(among_many / among_few for among_few, among_many in rounds)
                worst, few = max(worst, ratio), 1000 * median(each[0] for each in rounds)
                order = "newest" if newest_first else "oldest"
                print(f"an owner {told}, {order} first: {few:.1f} ms among {_SMALL}, {ratio:.2f} times that")
    print(f"among {large:,} (target: at most {_TARGET} times)")
    return int(worst > _TARGET)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else _LARGE))
