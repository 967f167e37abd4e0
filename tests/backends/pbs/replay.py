"""A PBS that answers from recordings. They are of OpenPBS, with three hosts of 16 CPUs and 32 GiB."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from jsdl_lrms.backends.pbs.backend import Pbs
from jsdl_lrms.compile.compiler import Compiler
from jsdl_lrms.model.cluster import Identity
from jsdl_lrms.model.overrides import Overrides
from jsdl_lrms.model.site import Site
from jsdl_lrms.model.tracking import Handle, NativeId
from jsdl_lrms.transports.base import Reply
from jsdl_lrms.transports.local import LocalTransport

RECORDINGS = [f"{build}-history-{history}" for build in ("master", "release") for history in ("on", "off")]


def recorded(name):
    return json.loads((Path(__file__).parent / "replies" / f"{name}.json").read_text())


def error(command):
    return Reply(**recorded("errors")[command])


def handle(tag, id, folder="/absent"):
    submitted = datetime(2026, 1, 2, tzinfo=UTC)
    return Handle(tag=tag, folder=str(folder), submitted=submitted, native=id and NativeId(id))


class Replay(LocalTransport):
    """`faults` gives, by program, another reply, an error to raise, or a change to the recorded output."""

    def __init__(self, recording, faults):
        self.faults, self.asked = faults, []
        self.replies = {tuple(call.pop("argv")): Reply(**call) for call in recorded(recording)["calls"]}

    def run(self, argv, environment, timeout, stdin=""):
        self.asked.append(tuple(argv))
        fault = self.faults.get("qsub" if "qsub" in argv else argv[0], lambda text: text)
        if isinstance(fault, Exception):
            raise fault
        if isinstance(fault, Reply):
            return fault
        reply = self.replies[tuple(argv)]
        return replace(reply, stdout=fault(reply.stdout))

    def identity(self):
        return Identity(user="alice", group="alice")


def backend(recording=RECORDINGS[0], site=None, **faults):
    return Pbs(site or Site(), Replay(recording, faults))


class Planned:
    def __init__(self, job, pbs=None, **site):
        self.backend = pbs or backend(site=Site(**site))
        self.compiler = Compiler(self.backend)
        planned = self.compiler.plan(job, Overrides(), strict=False, offline=True)
        self.plan, self.report = planned.plan, planned.report
        self.faults = "\n".join(map(str, self.report.faults))
        self.warned = {warning.element for warning in self.report.warnings}

    def script(self, params=None):
        assert not self.faults
        return self.compiler.script(self.plan, params)

    @property
    def options(self):
        return [line.removeprefix("#PBS ") for line in self.script().splitlines() if line.startswith("#PBS")]

    @property
    def select(self):
        (line,) = (option for option in self.options if option.startswith("-l select="))
        return line.removeprefix("-l select=")

    def entry(self, element):
        return next(entry for entry in self.report.entries if entry.element == element)

    def check(self):
        return self.backend.check(self.plan, self.script(), {})
