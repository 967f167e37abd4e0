"""Submitting many documents in one call, and telling what became of each."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ...model.errors import (
    MAX_FAULTS,
    Fault,
    JsdlError,
    OutcomeUnknown,
    PartlySubmitted,
    Refused,
    TryLater,
    Unreachable,
    refusal,
)
from ..order import Order
from ..sending.sender import in_doubt
from ..submission import Submission
from .batch_planning import PlannedBatch, plan_batches
from .batch_submitting import BatchSubmitter

if TYPE_CHECKING:
    from ..client import Client


def submit_many(
    client: Client, documents: Iterable[Any], keys: Iterable[str | None] | None, options: dict[str, Any]
) -> list[Submission]:
    if isinstance(keys, str):
        raise TypeError("keys is a list with one key for each document, not a str")
    documents = list(documents)
    keys = [None] * len(documents) if keys is None else list(keys)
    if len(keys) != len(documents):
        raise refusal(f"there are {len(documents):,} documents and {len(keys):,} keys", "give one for each")
    faults, prepared = _Faults(), {}
    for place, (document, key) in enumerate(zip(documents, keys, strict=True)):
        with faults.of(place):
            prepared[place] = client._prepare(document, key=key, **options)
    firsts = _firsts({place: each.order for place, each in prepared.items()}, faults)
    call = _Call(client, {place: each for place, each in prepared.items() if firsts[place] == place})
    call.run(faults)
    outcomes = [call.outcomes[firsts[place]] for place in prepared]
    if errors := [each for each in outcomes if isinstance(each, JsdlError)]:
        raise _summed_up(outcomes, errors)
    return [each for each in outcomes if isinstance(each, Submission)]


class _Faults:
    """Those of all the documents, each with its document's place."""

    def __init__(self) -> None:
        self._all: list[Fault] = []

    @contextmanager
    def of(self, place: int) -> Iterator[None]:
        try:
            yield
        except Refused as refused:
            self._all += [
                replace(each, cause=f"in document {place}, {each.cause}") for each in refused.faults
            ]
            if len(self._all) >= MAX_FAULTS:
                self.raise_any()

    def raise_any(self) -> None:
        if self._all:
            raise Refused(*self._all) from None


def _firsts(orders: dict[int, Order], faults: _Faults) -> dict[int, int]:
    """For each order the first that has its key, which is submitted for both."""
    by_key, firsts = dict[str, int](), {}
    for place, order in orders.items():
        first = firsts[place] = by_key.setdefault(order.key, place) if order.key else place
        if first != place:
            with faults.of(place):
                if orders[first].digest != order.digest:
                    raise refusal(f"the key {order.key!r} is document {first}'s too", "use a new key")
    return firsts


class _Call:
    def __init__(self, client: Client, prepared: dict[int, Any]) -> None:
        self._client, self._prepared = client, prepared
        self._sender = BatchSubmitter(client._compiler, client._store, client._directory.tracker_for)
        self.outcomes: dict[int, Submission | JsdlError] = {}

    def run(self, faults: _Faults) -> None:
        """A fault in any document is raised before anything is queued."""
        steps = self._steps(faults)
        try:
            while steps:
                for places, step in steps:
                    self._take(places, step)
                # Those of a batch that a rival disturbed.
                steps = self._steps(_Faults())
        except JsdlError as error:
            cause = f"it was not submitted, since {error}"
            untried = TryLater(Fault(cause=cause)) if isinstance(error, TryLater) else Unreachable(cause)
            self.outcomes = dict.fromkeys(self._prepared, untried) | self.outcomes

    def _steps(self, faults: _Faults) -> list[tuple[list[int], Callable[[], None]]]:
        left = {place: each.order for place, each in self._prepared.items() if place not in self.outcomes}
        free = {place: order for place, order in left.items() if order.key is None}
        for place in sorted(left.keys() - free.keys()):
            with faults.of(place):
                if not self._sender.has_key(left[place]):
                    free[place] = left[place]
        batches = plan_batches(self._client._compiler, free)
        for place in sorted(left.keys() - {each.place for batch in batches for each in batch.members}):
            with faults.of(place):
                prepared = self._prepared[place]
                if not prepared.earlier and (found := prepared.report().faults):
                    raise Refused(*found)
        # Before the scheduler is asked, so that its silence hides no fault.
        faults.raise_any()
        steps: list[tuple[list[int], Callable[[], None]]] = [
            ([each.place for each in part.members], partial(self._together, part))
            for part in self._as_arrays(batches)
        ]
        alone = left.keys() - {place for places, _ in steps for place in places}
        steps += (([place], partial(self._singly, place)) for place in alone)
        return sorted(steps, key=lambda step: step[0][0])

    def _as_arrays(self, batches: list[PlannedBatch]) -> list[PlannedBatch]:
        backend = self._client._compiler.backend
        limit = (backend.site.max_array_size or backend.array_limit()) if batches else 0
        return [part for batch in batches if limit > 1 for part in batch.split(limit)]

    def _take(self, places: list[int], step: Callable[[], None]) -> None:
        """A refusal concerns only these documents. Any other error would meet the rest too."""
        try:
            step()
        except JsdlError as error:
            self.outcomes = dict.fromkeys(places, error) | self.outcomes
            if type(error) is not Refused:
                raise

    def _singly(self, place: int) -> None:
        self.outcomes[place] = self._client._submit(self._prepared[place])

    def _together(self, batch: PlannedBatch) -> None:
        try:
            id = self._sender.submit_batch(batch)
        except OutcomeUnknown as doubt:
            for number, each in enumerate(batch.members):
                own = f"{doubt.submission}.{number}"
                self.outcomes[each.place] = in_doubt(doubt, own, has_key=bool(each.order.key))
            raise
        for number, each in enumerate(batch.members if id else ()):
            own, scope = f"{id}.{number}", each.order.scope
            self.outcomes[each.place] = Submission(
                own, (own,), each.warnings, scope.owner, dict(scope.labels), self._client
            )


def _summed_up(outcomes: list[Submission | JsdlError], errors: list[JsdlError]) -> JsdlError:
    queued, doubted = len(outcomes) - len(errors), sum(isinstance(each, OutcomeUnknown) for each in errors)
    if not queued and not doubted:
        return errors[0]
    told = f"of {len(outcomes):,} documents, {queued:,} are queued"
    told += f" and {doubted:,} may yet be" if doubted else ""
    return PartlySubmitted(f"{told}; document {outcomes.index(errors[0])}: {errors[0]}", outcomes)
