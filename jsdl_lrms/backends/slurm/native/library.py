"""Slurm through pyslurm. What that cannot do is left to the commands, which come with libslurm."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ....model.errors import OutcomeUnknown, Unreachable, refusal
from ....model.site import Site
from ....model.tracking import Handle, NativeId
from ....transports.base import NoReply
from ...base import Accepted, Backend, Directive
from .. import arrays
from ..queries import Row
from . import fields
from .base import NativeSlurm, command_error, submission_error
from .listing import Record, members_of, read_records
from .pyslurm_transport import PyslurmTransport
from .values import Field


class LibrarySlurm(NativeSlurm):
    interface = "pyslurm"
    transport: PyslurmTransport

    @classmethod
    def connect(cls, site: Site, opened: Iterable[Backend]) -> PyslurmTransport:
        return PyslurmTransport()

    def cancel(self, natives: Sequence[NativeId]) -> None:
        super().cancel(self._members_left("cancel", natives))

    def hold(self, natives: Sequence[NativeId]) -> None:
        super().hold(self._members_left("hold", natives))

    def release(self, natives: Sequence[NativeId]) -> None:
        super().release(self._members_left("release", natives))

    def signal(self, native: NativeId, name: str) -> None:
        for member in self._members_left("signal", [native], name):
            super().signal(member, name)

    def _known_fields(self) -> Mapping[str, Field]:
        return fields.PYSLURM

    def _send(self, script: str, directives: Sequence[Directive], environment: dict[str, str]) -> Accepted:
        if "\r" in script:
            raise refusal("pyslurm would turn the carriage return in this job into a line break", "remove it")
        description = self._rendered(directives, fields.PYSLURM) | {"environment": environment}
        try:
            reply = self._call("submit", script, description)
        except NoReply as error:
            raise OutcomeUnknown(str(error)) from None
        if "result" in reply:
            return Accepted(NativeId(str(reply["result"])))
        if reply["number"] is None:
            raise refusal(f"pyslurm refused the job: {reply['error']}")
        raise submission_error([reply["number"]], reply["error"])

    def _listing(self, jobs: Sequence[Handle], cluster: str | None) -> tuple[list[Row], list[str]]:
        reply = self._call("jobs")
        if "error" in reply:
            raise Unreachable(f"Slurm cannot be reached: {reply['error']}")
        return read_records([Record(**record) for record in reply["result"]], members_of(jobs))

    def _members_left(self, call: str, natives: Sequence[NativeId], *arguments: str) -> list[NativeId]:
        """Makes the call for each job, but for members of arrays, which pyslurm cannot name."""
        for native in natives:
            if "_" not in native.id and "error" in (reply := self._call(call, native.id, *arguments)):
                raise command_error([reply["number"] or 0], reply["error"])
        return [native for native in natives if "_" in native.id]

    def _call(self, *request: object) -> dict[str, Any]:
        # pyslurm reads the script in the locale's encoding.
        environment = self.environment() | arrays.WHOLE_LISTS | {"PYTHONUTF8": "1"}
        return self.transport.call(environment, self.site.command_timeout, *request)
