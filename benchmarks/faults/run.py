"""Makes calls under troubles, and repeats them as a careful caller would."""

import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count, islice
from random import Random

from jsdl_lrms import Client, State, Status
from jsdl_lrms.testing import Sandbox

from . import calling
from .tally import never_started
from .troubles import BACKLOG, BALLAST, REPLIES, Trouble
from .work import KINDS, Document, Kind, documents

_CALM, _SLOW = Trouble(), "reply delayed"
# The late requests of so many submissions all arrive after their repeats.
_SURE_TWINS = 40
_MAX_TRIES, _PATIENCE = 30, 600
Plan = tuple[Kind, Trouble]


class Run:
    def __init__(self, sandbox: Sandbox, client: Client, seed: int) -> None:
        self._sandbox, self._client, self._random = sandbox, client, Random(seed)
        self._steps: dict[Kind, int] = {}
        self._next_number = 0
        self.documents: list[Document] = []
        self.met: Counter[str] = Counter()

    def submit(self, submissions: int) -> None:
        for kind in KINDS:
            self._steps[kind] = self._see_through(self._new(kind, has_key=True), _CALM)
        self.met["steps in the three kinds of call"] = sum(self._steps.values())
        for kind, trouble, has_key in self._plans():
            if len(self.documents) >= submissions:
                return
            self._see_through(self._new(kind, has_key, most=submissions - len(self.documents)), trouble)

    def finish(self) -> list[Status]:
        """Lets all that is late arrive, and lists the jobs once none is left to run."""
        self._deliver(share=1)
        listed = self._at_rest()
        told = {each.id: each for each in self.documents}
        # A job that finds the disk full stops before its application, and says so. Its owner tries again.
        for status in [each for each in listed if never_started(each) and each.submission in told]:
            self.met["jobs that found the disk full, said so and were submitted again"] += 1
            number = int(status.name or "")
            self.documents.append(again := Document(range(number, number + 1), has_key=False))
            self._see_through([again], _CALM)
        return self._at_rest()

    def _plans(self) -> Iterator[tuple[Kind, Trouble, bool]]:
        """Each kind of trouble comes early, for short runs; then each step; then any, with a key or none."""
        first = [(kind, Trouble(reply=reply)) for reply in REPLIES if reply != _SLOW for kind in KINDS]
        first += [(kind, Trouble(rival=True)) for kind in KINDS]
        first += [("single", Trouble(reply=_SLOW)), ("many", Trouble(controller_down=True))]
        steps = [(kind, step) for kind in KINDS for step in range(self._steps[kind])]
        each_step = [(kind, Trouble(**{at: step})) for kind, step in steps for at in ("kill_at", "fill_at")]
        self._random.shuffle(each_step)
        rest = ((self._random.choice(KINDS), self._any(), self._random.random() < 0.6) for _ in count())
        return chain(((*each, True) for each in [*first, *each_step]), rest)

    def _any(self) -> Trouble:
        chance, step = self._random.random, lambda: self._random.randrange(max(self._steps.values()))
        reply = _SLOW if chance() < 0.01 else self._random.choice([each for each in REPLIES if each != _SLOW])
        return Trouble(
            kill_at=step() if chance() < 0.4 else None,
            fill_at=step() if chance() < 0.15 else None,
            reply=reply if chance() < 0.6 else None,
            spares_first=chance() < 0.3,
            controller_down=chance() < 0.015,
            rival=chance() < 0.15,
        )

    def _new(self, kind: Kind, has_key: bool, most: int | None = None) -> list[Document]:
        new = list(islice(documents(kind, self._next_number, has_key=has_key), most))
        self.documents += new
        self._next_number = new[-1].numbers.stop
        return new

    def _see_through(self, new: list[Document], trouble: Trouble) -> int:
        """Returns the steps of the last call."""
        steps = self._call(new, trouble)
        for _ in range(_MAX_TRIES):
            if not (due := [each for each in new if each.is_due]):
                return steps
            self._deliver(share=0.2 if len(self.documents) > _SURE_TWINS else 0)
            # A caller need not repeat just what it sent before.
            again = self._random.choice([due, due[-1:], new if new[0].has_key else due])
            steps = self._call(again, self._any() if self._steps and self._random.random() < 0.3 else _CALM)
        raise SystemExit(f"{_MAX_TRIES} tries did not get {new} queued")

    def _call(self, sent: list[Document], trouble: Trouble) -> int:
        if trouble.controller_down:
            self._sandbox.stop_daemon("slurmctld")
        troubles = [trouble, _CALM] if trouble.rival and sent[0].has_key else [replace(trouble, rival=False)]
        calls = [calling.start(self._client, sent, t, looks=self._random.random() < 0.05) for t in troubles]
        answers = [each.answer() for each in calls]
        self._note(troubles[0], killed=answers[0] is None)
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
        met |= {"slurmctld restarted": trouble.controller_down, "rival": trouble.rival}
        self.met.update(name for name, happened in met.items() if happened)
        self.met.update([trouble.reply] if trouble.reply else [])

    def _deliver(self, share: float) -> None:
        """Requests that the controller takes late."""
        for script in sorted(BACKLOG.iterdir()):
            if self._random.random() < share:
                subprocess.run(["sbatch", "--quiet", script], check=False)
                script.unlink()

    def _at_rest(self) -> list[Status]:
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            queued = subprocess.run(["squeue", "--noheader"], capture_output=True, check=False)
            listed = self._client.jobs()
            if not (queued.returncode or queued.stdout or any(map(_is_unsettled, listed))):
                return listed
            time.sleep(2)
        raise SystemExit("the jobs did not end")


def _is_unsettled(status: Status) -> bool:
    return status.state in (State.PENDING, State.RUNNING) or "did not answer" in status.message


def _tell(document: Document, told: str) -> None:
    if told == calling.IN_DOUBT:
        document.in_doubt = True
    elif told != calling.NOT_QUEUED:
        if document.id not in (None, told):
            raise SystemExit(f"{document.key} gave {document.id}, and then {told}")
        document.id = told
