"""One call of the client, in a process of its own, which may not live to answer."""

import json
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jsdl_lrms import Client, JsdlError, OutcomeUnknown, PartlySubmitted, Refused, Submission, TryLater

from .routes import Commands
from .troubles import Saboteur, Trouble
from .work import Document

NOT_QUEUED, IN_DOUBT = "not queued", "in doubt"
_SECONDS_A_CALL = 300


@dataclass(frozen=True)
class Call:
    pid: int
    pipe: int

    def answer(self) -> dict[str, Any] | None:
        """For each document its id, or one of the two words; and the steps taken. None if it was killed."""
        with os.fdopen(self.pipe) as pipe:
            text = pipe.read()
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        if code == -signal.SIGALRM:
            raise SystemExit("a call of the client never returned")
        if code > 0:
            raise SystemExit("the client raised an error that no caller could act on")
        return json.loads(text) if text else None


def start(
    client: Client, route: Commands, documents: Sequence[Document], trouble: Trouble, *, looks: bool
) -> Call:
    """One that `looks` then lists all jobs, which stores for ever whatever endings it sees."""
    # Two processes must not share a connection.
    client.close()
    ours, theirs = os.pipe()
    if pid := os.fork():
        os.close(theirs)
        return Call(pid, ours)
    try:
        signal.alarm(_SECONDS_A_CALL)
        saboteur = Saboteur(trouble)
        route.spoil(saboteur)
        told = list(map(_told, _outcomes(client, documents)))
        answer = {"told": told, "steps": saboteur.steps}
        if looks:
            client.jobs()
        os.write(theirs, json.dumps(answer).encode())
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(1)


def _outcomes(client: Client, documents: Sequence[Document]) -> Sequence[Submission | JsdlError]:
    try:
        if len(documents) == 1:
            return [client.submit(documents[0].job(), key=documents[0].key)]
        return client.submit_many([each.job() for each in documents], [each.key for each in documents])
    except PartlySubmitted as error:
        return error.outcomes
    except JsdlError as error:
        return [error] * len(documents)


def _told(outcome: Submission | JsdlError) -> str:
    if isinstance(outcome, Submission):
        return outcome.id
    # Every document is sound.
    if isinstance(outcome, Refused) and not isinstance(outcome, TryLater):
        raise outcome
    return IN_DOUBT if isinstance(outcome, OutcomeUnknown) else NOT_QUEUED
