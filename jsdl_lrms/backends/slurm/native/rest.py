"""Slurm through slurmrestd."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import urlencode

from ....frozen import replace
from ....model.cluster import Cluster, JobCounts
from ....model.errors import NotAuthenticated, OutcomeUnknown, Unreachable, refusal
from ....model.plan import Plan
from ....model.site import Site
from ....model.status import ENDED, WAITING, State
from ....model.tracking import Handle, NativeId
from ....transports.base import NoReply
from ...base import Accepted, Backend, Directive, Token
from ...doctor import SchedulerChecks
from ...postponed import TooManyJobs
from .. import usage
from ..arrays import read_members
from ..queries import Row, job_ids
from ..sbatch import for_now
from . import fields, rest_replies, tokens
from .base import NativeSlurm, command_error, submission_error
from .listing import Record, members_of, read_records
from .rest_replies import Json
from .rest_transport import RestTransport, open_rest
from .slurmrestd import OLDEST, Slurmrestd
from .values import Field

_log = logging.getLogger(__name__)
_NO_SUCH_JOB, _ENDED_ALREADY = 2017, 2021
_AGAINST_POLICY = 2050
_NOT_AUTHENTIC = {1007, 6000, 6001, 6010, 9008}
_MAX_IDS = 200
_NOT_GIVEN = 2**16 - 2
_BY_COMMANDS = 'set interface = "commands" in the site profile'


class RestSlurm(NativeSlurm):
    interface = "slurmrestd"
    transport: RestTransport

    @classmethod
    def settle(cls, site: Site) -> Site:
        folders = site.job_folders or ("~/.local/state/jsdl-lrms/jobs" if site.remote_home else None)
        user = site.rest_user or tokens.user_of(tokens.from_environment())
        return super().settle(replace(site, job_folders=folders, rest_user=user))

    @classmethod
    def connect(cls, site: Site, opened: Iterable[Backend]) -> RestTransport:
        """All users of one slurmrestd share a connection."""
        daemons = (each.transport.daemon for each in opened if isinstance(each, RestSlurm))
        daemon = next((each for each in daemons if each.serves(site)), None) or Slurmrestd(site)
        return open_rest(site, daemon, tokens.from_environment)

    def with_token(self, token: Token, user: str | None) -> Backend:
        source = partial(tokens.from_caller, token)
        if not (user := user or tokens.user_of(tokens.checked(source()))):
            raise refusal("the token names no user", "give `user` with it")
        site = replace(self.site, rest_user=user)
        return type(self)(site, open_rest(site, self.transport.daemon, source))

    def array_limit(self) -> int:
        """slurmrestd does not tell it."""
        return self.capabilities.array_size

    def doctor_checks(self) -> SchedulerChecks:
        from ..doctor import RestChecks

        return RestChecks(self)

    def cluster(self) -> Cluster:
        partitions = self._list("partitions")
        # The controller has just answered, so an error here is PrivateData's.
        nodes = self._call("GET", self._all("nodes"), None).get("nodes") or ()
        with _reading():
            return rest_replies.read_cluster(nodes, partitions)

    def pmi_for(self, pmi: str) -> str | None:
        """slurmrestd does not tell which plugins srun has."""
        return pmi

    def job_counts(self, queues: Sequence[str]) -> Mapping[str, JobCounts]:
        """The members of an array that wait count as one job."""
        with _reading():
            return usage.job_counts(rest_replies.read_places(self._list("jobs")), queues)

    def check(self, plan: Plan, script: str, environment: Mapping[str, str]) -> str:
        raise refusal("slurmrestd cannot check a job without submitting it", _BY_COMMANDS)

    def cancel(self, natives: Sequence[NativeId]) -> None:
        for target in self._targets(natives, set(State) - ENDED):
            self._command("DELETE", f"job/{target}", harmless=(_NO_SUCH_JOB, _ENDED_ALREADY))

    def hold(self, natives: Sequence[NativeId]) -> None:
        self._set_hold(natives, True)

    def release(self, natives: Sequence[NativeId]) -> None:
        self._set_hold(natives, False)

    def resize(self, job: Handle, native: NativeId, nodes: int, *, running: bool) -> None:
        self._command("POST", f"job/{native.id}", {"nodes": f"{nodes}-{nodes}"})

    def signal(self, native: NativeId, name: str) -> None:
        if self._is_oldest():
            raise refusal(f"slurmrestd {OLDEST} would signal the job script too", _BY_COMMANDS)
        self._command("DELETE", f"job/{native.id}?signal={name}&flags=FULL_STEPS_ONLY")

    def _known_fields(self) -> Mapping[str, Field]:
        return fields.REST_38 if self.site.rest_version == OLDEST else fields.REST_40

    def _send(self, script: str, directives: Sequence[Directive], environment: dict[str, str]) -> Accepted:
        self.transport.check_user()
        body = self._submission(script, directives, environment)
        try:
            reply = self._call("POST", "job/submit", body)
            with _reading():
                # The oldest version puts remarks on a job that it has queued among its errors.
                if job := int(reply.get("job_id") or 0):
                    remarks = (reply.get("job_submit_user_msg") or "").splitlines()
                    return Accepted(NativeId(str(job)), tuple(filter(str.strip, remarks)))
                numbers, said = rest_replies.read_errors(reply)
        except NoReply as error:
            raise OutcomeUnknown(str(error)) from None
        _raise_if_not_authentic(numbers, said)
        if _AGAINST_POLICY in numbers and self._is_at_submit_limit(directives):
            raise for_now(said, TooManyJobs)
        raise submission_error(numbers, said or "slurmrestd named no job")

    def _is_at_submit_limit(self, directives: Sequence[Directive]) -> bool:
        """slurmrestd does not tell which of accounting's limits a job broke, so the jobs are counted."""
        try:
            with _reading():
                own = self._ask_database("associations", user=self.site.rest_user)
                limits = list(rest_replies.read_submit_limits(own, self._ask_database("qos")))
            queued = sum(state not in ENDED for state in self._states((), self._records()).values())
        except Unreachable:
            return False
        arrays = (read_members(f"0_[{each.value}]")[1] for each in directives if each.option == "--array")
        size = len(next(arrays, None) or [0])
        return any(size <= limit < queued + size for limit in limits)

    def _ask_database(self, path: str, **query: object) -> Json:
        if not self.transport.api().has_accounting:
            raise Unreachable("slurmrestd does not serve the accounting database")
        # slurmrestd cannot parse a query with a bare comma in it.
        path += f"?{urlencode(query)}" if query else ""
        return self.transport.call("GET", path, None, self.site.command_timeout, service="slurmdb")

    def _submission(self, script: str, directives: Sequence[Directive], variables: dict[str, str]) -> Json:
        api = self.transport.api()
        if api.version == OLDEST:
            self.transport.prove_token()
            job = self._rendered(directives, fields.REST_38)
            return {"script": script, "job": job | {"environment": variables}}
        # These versions ignore a field that they do not know.
        known = {option: field for option, field in fields.REST_40.items() if field.name in api.job_fields}
        environment = [f"{name}={value}" for name, value in variables.items()]
        # Left out, it would overrule the cluster's own setting.
        unset = {"oom_kill_step": _NOT_GIVEN} if "oom_kill_step" in api.job_fields else {}
        return {
            "job": self._rendered(directives, known) | unset | {"script": script, "environment": environment}
        }

    def _listing(self, jobs: Sequence[Handle], cluster: str | None) -> tuple[list[Row], list[str]]:
        return read_records(self._records(), members_of(jobs))

    def _history(self, jobs: Sequence[Handle], cluster: str | None) -> list[Row]:
        ids, rows = job_ids(jobs), list[Row]()
        try:
            for start in range(0, len(ids), _MAX_IDS):
                reply = self._ask_database(
                    "jobs", skip_steps="true", step=",".join(ids[start : start + _MAX_IDS])
                )
                with _reading():
                    rows += rest_replies.read_history(reply, self.site.rest_user)
        except NotAuthenticated:
            raise
        except Unreachable as error:
            _log.debug("no accounting: %s", error)
        return rows

    def _steps(self, ids: Sequence[str], cluster: str | None) -> Iterable[tuple[str, str, float]]:
        steps = list[tuple[str, str, float]]()
        with suppress(Unreachable), _reading():
            for start in range(0, len(ids), _MAX_IDS):
                reply = self._ask_database("jobs", step=",".join(ids[start : start + _MAX_IDS]))
                steps += rest_replies.read_steps(reply)
        return steps

    def _records(self) -> list[Record]:
        with _reading():
            return list(rest_replies.read_jobs(self._list("jobs"), self.site.rest_user))

    def _states(self, natives: Sequence[NativeId], records: Sequence[Record]) -> dict[str, State]:
        """Of all the user's jobs, by id. The members among `natives` are looked for beyond any cut."""
        names = [native.id.partition("_") for native in natives]
        rows, _ = read_records(
            records, lambda it: (int(n) for array, _, n in names if array == str(it.array))
        )
        return {row.status.native.id: row.status.state for row in rows}

    def _targets(self, natives: Sequence[NativeId], affected: Collection[State]) -> list[str]:
        """A request takes one id: an array's, if it would affect no other member than these."""
        wanted = {native.id for native in natives}
        if not any("_" in id for id in wanted):
            return [native.id for native in natives]
        records, arrays = self._records(), defaultdict(set)
        states = self._states(natives, records)
        for id, state in states.items():
            if "_" in id and state in affected:
                arrays[id.partition("_")[0]].add(id)
        cut = {str(each.array) for each in records if each.is_cut}
        whole = {array for array, members in arrays.items() if members <= wanted} - cut
        apart = [id for id in wanted if id.partition("_")[0] not in whole]
        # Those that wait come first, or they would start in the place of the others.
        return [*whole, *sorted(apart, key=lambda id: states.get(id) not in WAITING)]

    def _set_hold(self, natives: Sequence[NativeId], held: bool) -> None:
        """For arrays slurmrestd reports errors where there are none, so the jobs are looked at."""
        before = State.PENDING if held else State.HELD
        replies = [self._call("POST", f"job/{id}", {"hold": held}) for id in self._targets(natives, [before])]
        with _reading():
            errors = [error for error in map(rest_replies.read_errors, replies) if error[0]]
        if errors:
            states = self._states(natives, self._records())
            if any(states.get(native.id) is before for native in natives):
                if "instead of array task id" in errors[0][1]:
                    cause = "slurmrestd holds and releases the waiting members of an array only all together"
                    raise refusal(cause, "give the id of the whole sweep or batch")
                raise command_error(*errors[0])

    def _list(self, what: str) -> Json:
        return self._command("GET", self._all(what))

    def _all(self, what: str) -> str:
        # Without the flag, hidden partitions and their jobs are left out.
        return what if self._is_oldest() else f"{what}/?flags=ALL"

    def _command(
        self, method: str, path: str, body: Json | None = None, harmless: Sequence[int] = ()
    ) -> Json:
        reply = self._call(method, path, body)
        with _reading():
            numbers, said = rest_replies.read_errors(reply, harmless)
        _raise_if_not_authentic(numbers, said)
        if numbers and method == "GET":
            raise Unreachable(f"Slurm cannot be reached, or does not accept the token: {said}")
        if numbers:
            raise command_error(numbers, said)
        return reply

    def _call(self, method: str, path: str, body: Json | None) -> dict[str, Any]:
        return self.transport.call(method, path, body, self.site.command_timeout)

    def _is_oldest(self) -> bool:
        return self.transport.api().version == OLDEST


def _raise_if_not_authentic(numbers: Sequence[int], said: str) -> None:
    if _NOT_AUTHENTIC.intersection(numbers):
        raise NotAuthenticated(f"Slurm does not accept the token, or its user: {said}")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise NoReply(f"slurmrestd's reply cannot be read: {error!r}") from None
