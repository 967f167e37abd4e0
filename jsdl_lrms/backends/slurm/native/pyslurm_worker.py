"""Run as a program: makes the pyslurm calls that come as lines of JSON on the socket that is its stdin."""

import json
import os
import socket
from importlib import import_module
from typing import Any

# What libslurm takes for "not given". Left out, or as a number, pyslurm would ask for one node at most.
_NO_VALUE = str(2**32 - 2)


class Calls:
    def __init__(self, pyslurm: Any) -> None:
        self._pyslurm = pyslurm

    def ready(self) -> None:
        pass

    def submit(self, script: str, fields: dict[str, Any]) -> int:
        # pyslurm first tries any text as a file's name, which fails for a long one.
        with os.fdopen(os.memfd_create("script"), "w") as file:
            file.write(script)
            file.flush()
            defaults = {"script": f"/proc/self/fd/{file.fileno()}", "nodes": {"min": 1, "max": _NO_VALUE}}
            return int(self._pyslurm.JobSubmitDescription(**(defaults | fields)).submit())

    def jobs(self) -> list[dict[str, Any]]:
        return [_record(job) for job in self._pyslurm.Jobs.load().values() if job.user_id == os.getuid()]

    def cancel(self, id: str) -> None:
        self._pyslurm.Job(int(id)).cancel()

    def hold(self, id: str) -> None:
        # With mode="user" it crashes. The caller owns the job, and so can release either kind of hold.
        self._pyslurm.Job(int(id)).hold()

    def release(self, id: str) -> None:
        self._pyslurm.Job(int(id)).release()

    def signal(self, id: str, name: str) -> None:
        self._pyslurm.Job(int(id)).send_signal(name if name.isdecimal() else f"SIG{name.removeprefix('SIG')}")


def _record(job: Any) -> dict[str, Any]:
    waiting = job.array_tasks_waiting or ""
    return {
        "id": job.id,
        "array": job.array_id,
        # pyslurm gives None for the index 0.
        "index": (job.array_task_id or 0) if job.array_id and not waiting else None,
        "waiting": waiting,
        "state": job.state,
        "why": job.state_reason or "None",
        "status": f"{job.exit_code or 0}:{job.exit_code_signal or 0}",
        "start": job.start_time,
        "end": job.end_time,
        "restarts": job.requeue_count,
        "preempted": job.preempt_time,
        "nodes": job.allocated_nodes or "",
        "partition": job.partition or "",
        "account": job.account or "",
        # It does not give the allocation's own list, and the job records the rest.
        "tres": f"cpu={job.cpus}",
        "comment": job.comment or "",
        "directory": job.working_directory or "",
    }


def serve() -> None:
    pyslurm = import_module("pyslurm")
    calls = Calls(pyslurm)
    with socket.socket(fileno=0) as line, line.makefile("rb") as requests:
        for request in requests:
            name, *arguments = json.loads(request)
            try:
                reply = {"result": getattr(calls, name)(*arguments)}
            except pyslurm.RPCError as error:
                reply = {"number": error.errno, "error": str(error)}
            except (ValueError, OverflowError) as error:
                reply = {"number": None, "error": str(error)}
            line.sendall(f"{json.dumps(reply)}\n".encode())


if __name__ == "__main__":
    serve()
