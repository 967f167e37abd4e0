"""The PSI/J executor `jsdl`.

PSI/J runs this file by its path whenever it is imported. So imports are absolute, and heavy ones late.
"""

import logging
import threading
from functools import cached_property
from typing import TYPE_CHECKING

import psij

from jsdl_lrms import JsdlError, NotFound, OutcomeUnknown, Refused, TryLater, Unreachable
from jsdl_lrms.model.status import LIVE

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

_log = logging.getLogger(__name__)
_PAUSE_AFTER_OUTAGE = 30


class JsdlExecutor(psij.JobExecutor):
    """Submits to the site that `url` names, as `--site` would. A job's `native_id` is its id in the store."""

    def __init__(self, url: str | None = None, config: psij.JobExecutorConfig | None = None) -> None:
        from jsdl_lrms import AsyncClient, Client

        super().__init__(url, config or psij.JobExecutorConfig())
        self._client, self._watcher = Client(site=url), AsyncClient(site=url)

    def submit(self, job: psij.Job) -> None:
        from jsdl_lrms.psij.translation import job_of

        spec = self._check_job(job)
        try:
            ours = job_of(spec, self._client.backend.site.backend or "")
            id = self._client.submit(ours, inherit_env=spec.inherit_environment).id
        except JsdlError as error:
            if isinstance(error, OutcomeUnknown) and error.submission:
                # It may be queued, so it is followed, and ends as failed if it never shows.
                self._bind(job, error.submission)
                return
            # So that the caller can submit it again.
            job.executor = None
            if isinstance(error, Refused) and not isinstance(error, TryLater):
                raise psij.InvalidJobException(str(error), error) from error
            raise psij.SubmitException(
                str(error), error, transient=isinstance(error, TryLater | Unreachable)
            ) from error
        self._bind(job, id)

    def cancel(self, job: psij.Job) -> None:
        if job.native_id is None:
            raise psij.SubmitException("the job has not been submitted")
        try:
            self._client.cancel(job.native_id)
        except JsdlError as error:
            raise psij.SubmitException(str(error), error, transient=isinstance(error, Unreachable)) from error

    def list(self) -> list[str]:
        return [status.id for status in self._client.jobs(state=[*LIVE, "unknown"])]

    def attach(self, job: psij.Job, native_id: str) -> None:
        if job.status.state != psij.JobState.NEW:
            raise psij.InvalidJobException("only a new job can be attached")
        job.executor = self
        try:
            id, *others = self._client.job_ids(native_id)
        except Refused as refused:
            self._set_job_status(job, psij.JobStatus(psij.JobState.FAILED, message=str(refused)))
            return
        if others:
            raise psij.InvalidJobException(f"{native_id} is several jobs: give the id of one")
        self._bind(job, id)

    def _bind(self, job: psij.Job, id: str) -> None:
        import asyncio

        job._native_id = id
        self._set_job_status(job, psij.JobStatus(psij.JobState.QUEUED))
        asyncio.run_coroutine_threadsafe(self._follow(job, id), self._loop)

    async def _follow(self, job: psij.Job, id: str) -> None:
        import asyncio

        from jsdl_lrms.psij.translation import status_of

        while not job.status.final:
            try:
                async for status in self._watcher.watch(id):
                    self._set_job_status(job, status_of(status))
            except NotFound as error:
                self._set_job_status(job, psij.JobStatus(psij.JobState.FAILED, message=f"unknown: {error}"))
            except JsdlError as error:
                # An outage is not the job's ending.
                _log.warning("%s; %s is asked about again later", error, id)
                await asyncio.sleep(_PAUSE_AFTER_OUTAGE)

    @cached_property
    def _loop(self) -> "AbstractEventLoop":
        """One thread follows all the jobs, and calls their callbacks."""
        import asyncio

        loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, name="jsdl-psij", daemon=True).start()
        return loop
