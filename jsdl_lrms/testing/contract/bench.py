"""What the tests do to a cluster. Files are reached through the transport, so it may be far away."""

import time
from collections.abc import Callable
from typing import Any, Literal, TypeVar

from ...client.client import Client
from ...frozen import replace
from ...model.job import Application, Job, Resources
from ...model.status import Status
from ..scratch import Scratch

T = TypeVar("T")


class Bench:
    def __init__(self, client: Client, folder: str, patience: float) -> None:
        self.client, self.folder, self._patience = client, folder, patience
        self._transport = client.backend.transport
        scratch = Scratch(folder, self._transport)
        self.read, self.write = scratch.read, scratch.write
        self.submitted: list[str] = []

    def job(self, code: str, *arguments: str, resources: Resources | None = None, **fields: Any) -> Job:
        """A line of bash, run in the folder."""
        application = Application(
            executable="bash", arguments=["-c", code, "bash", *arguments], working_directory=self.folder
        )
        return Job(application=replace(application, **fields), resources=resources or Resources())

    def submit(self, job: Job, key: str | None = None) -> str:
        self.submitted.append(self.client.submit(job, key=key).id)
        return self.submitted[-1]

    def start(self, code: str) -> str:
        """Returns once the code has made the file `started`."""
        id = self.submit(self.job(code))
        self.until(lambda: self.read("started") is not None)
        return id

    def wait(self, id: str) -> Status:
        return self.client.wait(id, timeout=self._patience)[0]

    def run(self, job: Job) -> Status:
        return self.wait(self.submit(job))

    def log(self, id: str, stream: Literal["stdout", "stderr"] = "stdout") -> str:
        return b"".join(self.client.logs(id, stream=stream)).decode()

    def another_client(self) -> Client:
        """With the same store, and told nothing of the site."""
        return Client(home=self.client.home)

    def until(self, condition: Callable[[], T]) -> T:
        deadline = time.monotonic() + self._patience
        while not (value := condition()):
            assert time.monotonic() < deadline, "the condition never held"
            time.sleep(self._transport.poll_interval)
        return value

    def close(self) -> None:
        stored = {status.id for status in self.client.jobs()}
        if ours := stored.intersection(self.submitted):
            self.client.cancel(*ours)
            self.client.wait(*ours, timeout=self._patience)
        self._transport.remove(self.folder)
