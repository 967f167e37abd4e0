"""Makes calls under troubles, and repeats them as a careful caller would."""

import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from random import Random

from jsdl_lrms import Client, State, Status
from jsdl_lrms.testing import Sandbox

from . import calling
from .routes import Commands
from .tally import never_started
from .troubles import BACKLOG, BALLAST, REPLIES, Trouble
from .work import KINDS, Document, Kind, documents

_CALM, _SLOW = Trouble(), "reply delayed"
_QUICK = [each for each in REPLIES if each != _SLOW]
# The late requests of so many submissions all arrive after their repeats.
_SURE_DUPLICATES = 40
_MAX_TRIES, _PATIENCE, _TIMEOUTS_A_DELAY = 30, 90, 10
_QUEUE = ("squeue", "--noheader", "--format=%i %j %T %r %k")


class Run:
    def __init__(self, sandbox: Sandbox, route: Commands, client: Client, seed: int) -> None:
        self._sandbox, self._route, self._client, self._random = sandbox, route, client, Random(seed)
        self._steps: dict[Kind, int] = {}
        self._next_number = 0
        self.documents: list[Document] = []
        self.met: Counter[str] = Counter()

    def submit(self, submissions: int) -> None:
        for kind in KINDS:
            self._steps[kind] = self._see_through(self._new(kind, has_key=True), _CALM)
        self.met["steps in the five kinds of call"] = sum(self._steps.values())
        for kind, trouble, has_key in self._plans():
            if len(self.documents) >= submissions:
                return
            self._see_through(self._new(kind, has_key, most=submissions - len(self.documents)), trouble)

    def finish(self) -> tuple[list[Status], list[str]]:
        """Lets all that is late arrive. Once none is left to run, lists the jobs and the queue."""
        self._deliver(share=1)
        listed, _ = self._at_rest()
        told = {each.id for each in self.documents}
        # A job that finds the disk full stops before its application, and says so. Its owner tries again.
        for status in [each for each in never_started(listed) if each.submission in told]:
            self.met["jobs that the full disk stopped, which said so and were submitted again"] += 1
            number = int(status.name or "")
            self.documents.append(again := Document(range(number, number + 1), has_key=False))
            self._see_through([again], _CALM)
        return self._at_rest()

    def _plans(self) -> Iterator[tuple[Kind, Trouble, bool]]:
        """Three lists take turns: each trouble with replies, each step, and mixtures with a key or none."""
        replies = [("single", Trouble(reply=_SLOW)), ("flow", Trouble(controller_down=True))]
        replies += [
            (kinds[(shift + number) % len(kinds)], Trouble(reply=reply, spared=spared))
            for spared, kinds in enumerate([KINDS, KINDS[1:], KINDS[1:3]])
            for shift in range(len(kinds))
            for number, reply in enumerate(_QUICK)
        ]
        replies += [(kind, Trouble(concurrent=True)) for kind in KINDS]
        steps = [(kind, step) for kind in KINDS for step in range(self._steps[kind])]
        # Not that of the repeats, whose number depends on the timing.
        random = Random(self._random.random())
        random.shuffle(steps)
        each_step = [(kind, Trouble(**{at: step})) for kind, step in steps for at in ("kill_at", "fill_at")]
        for turn in count():
            yield from ((*each, True) for each in [*replies[turn : turn + 1], *each_step[turn : turn + 1]])
            yield random.choice(KINDS), self._any(random), random.random() < 0.6

    def _any(self, random: Random) -> Trouble:
        chance, step = random.random, lambda: random.randrange(max(self._steps.values()))
        reply = _SLOW if chance() < 0.01 else random.choice(_QUICK)
        return Trouble(
            kill_at=step() if chance() < 0.4 else None,
            fill_at=step() if chance() < 0.15 else None,
            reply=reply if chance() < 0.6 else None,
            spared=random.choice([0, 0, 1, 2]),
            controller_down=chance() < 0.015,
            concurrent=chance() < 0.15,
        )

    def _new(self, kind: Kind, has_key: bool, most: int | None = None) -> list[Document]:
        new = list(islice(documents(kind, self._next_number, has_key=has_key), most))
        self.documents += new
        self._next_number = new[-1].numbers.stop
        return new

    def _see_through(self, new: list[Document], trouble: Trouble) -> int:
        """Returns the steps of the last call."""
        self._deliver(share=0)
        steps = self._call(new, trouble)
        for _ in range(_MAX_TRIES):
            if not (due := [each for each in new if each.is_due]):
                return steps
            self._deliver(share=0.2 if len(self.documents) > _SURE_DUPLICATES else 0)
            # A caller need not repeat just what it sent before.
            again = self._random.choice([due, due[-1:], new if new[0].has_key else due])
            steps = self._call(
                again, self._any(self._random) if self._steps and self._random.random() < 0.3 else _CALM
            )
        raise SystemExit(f"{_MAX_TRIES} tries did not get {new} queued")

    def _call(self, sent: list[Document], trouble: Trouble) -> int:
        if trouble.controller_down:
            self._sandbox.stop_daemon("slurmctld")
        trouble = replace(trouble, concurrent=trouble.concurrent and sent[0].has_key)
        calls = [
            calling.start(self._client, self._route, sent, each, looks=self._random.random() < 0.05)
            for each in [trouble, *[_CALM] * trouble.concurrent]
        ]
        answers = [each.answer() for each in calls]
        self._note(trouble, killed=answers[0] is None)
        BALLAST.unlink(missing_ok=True)
        if trouble.controller_down:
            self._sandbox.start_daemon("slurmctld")
        for answer in answers:
            for document, told in zip(
                sent, answer["told"] if answer else [calling.IN_DOUBT] * len(sent), strict=True
            ):
                _tell(document, told)
        return answers[0]["steps"] if answers[0] else 0

    def _note(self, trouble: Trouble, *, killed: bool) -> None:
        met = {"calls": True, "client killed": killed, "disk filled": BALLAST.exists()}
        met |= {"slurmctld restarted": trouble.controller_down, "concurrent caller": trouble.concurrent}
        self.met.update(name for name, happened in met.items() if happened)
        self.met.update([trouble.reply] if trouble.reply else [])

    def _deliver(self, share: float) -> None:
        """Requests that the controller takes late."""
        latest = time.time() - _TIMEOUTS_A_DELAY * self._client.backend.site.command_timeout
        for request in sorted(BACKLOG.iterdir()):
            if self._random.random() < share or request.stat().st_mtime < latest:
                self._route.deliver(request)
                request.unlink()

    def _at_rest(self) -> tuple[list[Status], list[str]]:
        """Waits until all has ended, or the queue has long stood still."""
        before, deadline = None, 0.0
        while True:
            queued = subprocess.check_output(_QUEUE, text=True).splitlines()
            listed = self._client.jobs()
            if queued != before:
                before, deadline = queued, time.monotonic() + _PATIENCE
            if not (queued or any(map(_is_unsettled, listed))) or time.monotonic() > deadline:
                return listed, queued
            time.sleep(2)


def _is_unsettled(status: Status) -> bool:
    return status.state in (State.PENDING, State.RUNNING) or "did not answer" in status.message


def _tell(document: Document, told: str) -> None:
    if told == calling.IN_DOUBT:
        document.in_doubt = True
    elif told != calling.NOT_QUEUED:
        if document.id not in (None, told):
            raise SystemExit(f"{document.key} gave {document.id}, and then {told}")
        document.id = told
