"""Submitting many documents in one call, and telling what became of each."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from ..compile.batch import Batch, in_workers_if_needed, plan_batches
from ..compile.file_uses import clashes
from ..compile.request import SubmitRequest
from ..compile.submission import plan_submission
from ..compile.workspace import rereadable
from ..frozen import replace
from ..model.errors import (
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
from .context import Context
from .prepared import Describe, PreparedSubmission, make_request, submitter_of
from .submission import Submission

# Queues the documents at these places of the call.
_Step = tuple[list[int], Callable[[], None]]


def submit_many(
    context: Context,
    describe: Describe,
    documents: Iterable[Any],
    keys: Iterable[str | None] | None,
    options: dict[str, Any],
) -> list[Submission]:
    if isinstance(keys, str):
        raise TypeError("keys is a list with one key for each document, not a str")
    documents = list(documents)
    keys = [None] * len(documents) if keys is None else list(keys)
    if len(keys) != len(documents):
        raise refusal(f"there are {len(documents):,} documents and {len(keys):,} keys", "give one for each")
    if options.get("files"):
        options = options | {"files": rereadable(options["files"])}
    faults, requests = _Faults(), {}
    for place, (document, key) in enumerate(zip(documents, keys, strict=True)):
        with faults.of(place):
            requests[place] = make_request(context, document, key=key, **options)
    firsts = _firsts(requests, faults)
    call = _Call(
        context, describe, {place: each for place, each in requests.items() if firsts[place] == place}
    )
    call.run(faults)
    outcomes = [call.outcomes[firsts[place]] for place in requests]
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
            own = (replace(each, cause=f"in document {place}, {each.cause}") for each in refused.faults)
            self._all += [each for each in own if each not in self._all]
            if len(self._all) >= MAX_FAULTS:
                self.raise_any()

    def raise_any(self) -> None:
        if self._all:
            raise Refused(*self._all) from None


def _firsts(requests: dict[int, SubmitRequest], faults: _Faults) -> dict[int, int]:
    """Returns, for each request, the first that has its key, which is submitted for both."""
    by_key, firsts = dict[str, int](), {}
    for place, request in requests.items():
        first = firsts[place] = by_key.setdefault(request.key, place) if request.key else place
        if first != place:
            with faults.of(place):
                if requests[first].digest != request.digest:
                    raise refusal(f"the key {request.key!r} is document {first}'s too", "use a new key")
    return firsts


class _Call:
    def __init__(self, context: Context, describe: Describe, requests: dict[int, SubmitRequest]) -> None:
        self._context, self._describe, self._requests = context, describe, requests
        self._compiler, self._submitter = context.compiler(), submitter_of(context)
        self.outcomes: dict[int, Submission | JsdlError] = {}

    def run(self, faults: _Faults) -> None:
        """A fault in any document is raised before anything is queued."""
        steps = self._steps(faults)
        try:
            while steps:
                for places, step in steps:
                    self._take(places, step)
                # Those of a batch that a concurrent caller disturbed.
                steps = self._steps(_Faults())
        except JsdlError as error:
            cause = f"it was not submitted, since {error}"
            untried = TryLater(Fault(cause=cause)) if isinstance(error, TryLater) else Unreachable(cause)
            self.outcomes = dict.fromkeys(self._requests, untried) | self.outcomes

    def _steps(self, faults: _Faults) -> list[_Step]:
        left = {place: each for place, each in self._requests.items() if place not in self.outcomes}
        free = {}
        for place, request in left.items():
            with faults.of(place):
                plan = partial(plan_submission, self._compiler, request, offline=True)
                if request.key is None or not self._submitter.resume(request, plan, None):
                    free[place] = request
        batches = plan_batches(self._compiler, free)
        packed = {each.place for batch in batches for each in batch.members}
        alone = {place: self._prepared(request) for place, request in left.items() if place not in packed}
        sound = dict[int, PreparedSubmission]()
        for place, prepared in alone.items():
            with faults.of(place):
                if not prepared.is_repeat and (found := prepared.report().faults):
                    raise Refused(*found)
                sound |= {place: prepared} if place in free else {}
        _refuse_shared_files(batches, sound, faults)
        # Before the scheduler is asked, so that its silence hides no fault.
        faults.raise_any()
        backend = self._compiler.backend
        limit = (backend.site.max_array_size or backend.array_limit()) if batches else 0
        if limit < 2:
            batches, alone = [], alone | {place: self._prepared(left[place]) for place in packed}
        parts = (part for batch in in_workers_if_needed(batches) for part in batch.split(limit))
        steps: list[_Step] = [
            ([it.place for it in part.members], partial(self._together, part)) for part in parts
        ]
        steps += (([place], partial(self._singly, place, prepared)) for place, prepared in alone.items())
        return sorted(steps, key=lambda step: step[0][0])

    def _prepared(self, request: SubmitRequest) -> PreparedSubmission:
        return PreparedSubmission(self._context, request, self._describe, offline=False)

    def _take(self, places: list[int], step: Callable[[], None]) -> None:
        """A refusal concerns only these documents. Any other error would meet the rest too."""
        try:
            step()
        except JsdlError as error:
            self.outcomes = dict.fromkeys(places, error) | self.outcomes
            if type(error) is not Refused:
                raise

    def _singly(self, place: int, prepared: PreparedSubmission) -> None:
        self.outcomes[place] = prepared.submit()

    def _together(self, batch: Batch) -> None:
        try:
            journal = self._submitter.submit(batch.submission())
        except OutcomeUnknown as doubt:
            for number, each in enumerate(batch.members):
                own = f"{doubt.submission}.{number}"
                self.outcomes[each.place] = OutcomeUnknown(
                    str(doubt).replace(doubt.submission or "", own), own
                )
            raise
        if not journal:
            return
        for number, each in enumerate(batch.members):
            self.outcomes[each.place] = self._describe(
                journal, f"{journal.record.id}.{number}", each.warnings
            )


def _refuse_shared_files(batches: list[Batch], alone: dict[int, PreparedSubmission], faults: _Faults) -> None:
    uses = [(place, use) for place, prepared in alone.items() for use in prepared.file_uses()]
    for batch in batches:
        uses += ((batch.members[use.member or 0].place, use) for use in batch.submission().file_uses)
    for place, other, path in clashes(sorted(uses, key=lambda each: each[0])):
        with faults.of(place):
            cause = f"the job would share {path} with that of document {other}"
            raise refusal(cause, "give each a name or a directory of its own")


def _summed_up(outcomes: list[Submission | JsdlError], errors: list[JsdlError]) -> JsdlError:
    queued, doubted = len(outcomes) - len(errors), sum(isinstance(each, OutcomeUnknown) for each in errors)
    if not queued and not doubted:
        return errors[0]
    told = f"of {len(outcomes):,} documents, {queued:,} are queued"
    told += f" and {doubted:,} may yet be" if doubted else ""
    return PartlySubmitted(f"{told}; document {outcomes.index(errors[0])}: {errors[0]}", outcomes)
