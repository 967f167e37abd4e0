"""Changing the size of a moldable job."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from ..backends.base import Backend
from ..model.counts import ceil_div
from ..model.errors import Refused, refusal
from ..model.status import WAITING, State, Status
from ..model.tracking import Handle, NativeId
from ..store.record import Sizes
from ..store.task import Task
from ..tracking.job_files import JobFiles, encoded
from ..tracking.tracker import Tracker


def resize(tracker: Tracker, job: Task, nodes: int | None, processes: int | None, notice: float) -> None:
    sizes = job.unit.sizes
    if sizes is None:
        raise refusal(
            f"{job.id} has only one size", "`jsdl explain` shows whether a document comes to a range of nodes"
        )
    nodes = _chosen_nodes(job, sizes, nodes, processes)
    status, files = tracker.statuses([job])[0], tracker.poller.files([job])[0]
    handle = tracker.poller.handle(job, files)
    try:
        if handle.native and status.state in WAITING:
            with nullcontext() if status.state is State.HELD else _held(tracker, job, handle.native):
                tracker.backend.resize(handle, handle.native, nodes, running=False)
        elif handle.native and status.state is State.RUNNING and status.nodes and not files.record:
            _check_shrink(status, sizes, nodes)
            if sizes.malleable:
                _shrink(tracker.backend, handle, handle.native, files, sizes, nodes, notice)
        else:
            now = (
                ("ending" if files.record else "starting") if status.state is State.RUNNING else status.state
            )
            raise refusal(f"{job.id} is {now}, and cannot be resized")
    finally:
        tracker.poller.expire([job])


@contextmanager
def _held(tracker: Tracker, job: Task, native: NativeId) -> Iterator[None]:
    """If the job started meanwhile, the same command would take nodes from under its processes."""
    tracker.backend.hold([native])
    try:
        if tracker.statuses([job])[0].state not in WAITING:
            raise refusal(f"{job.id} has just started, and was not resized", "see its status, and try again")
        yield
    finally:
        tracker.backend.release([native])


def _chosen_nodes(job: Task, sizes: Sizes, nodes: int | None, processes: int | None) -> int:
    if nodes is not None and processes is None:
        if nodes not in sizes.nodes:
            raise refusal(f"{job.id} cannot have {nodes} nodes", f"its sizes are {sizes.nodes}")
        return nodes
    if processes is None or nodes is not None:
        raise refusal("a new size is either a number of nodes or a number of processes", "give one of them")
    nodes = ceil_div(processes, sizes.per_node)
    if nodes not in sizes.nodes or sizes.processes.at_most(nodes * sizes.per_node) != processes:
        mend = f"its sizes are {sizes.nodes} nodes, with up to {sizes.per_node} processes on each"
        raise refusal(f"{job.id} cannot have {processes} processes", mend)
    return nodes


def _check_shrink(status: Status, sizes: Sizes, nodes: int) -> None:
    if nodes > (status.nodes or 0):
        cause = (
            f"{status.id} runs at a size of {status.nodes}, and schedulers cannot add nodes to a running job"
        )
        raise refusal(cause, "submit it again at the larger size")
    if not sizes.malleable and nodes != status.nodes:
        raise refusal(
            f"{status.id} is running, and its processes are not malleable",
            'that needs malleable="true" on level 1, and a launcher that the scheduler starts itself',
        )


def _shrink(
    backend: Backend,
    handle: Handle,
    native: NativeId,
    files: JobFiles,
    sizes: Sizes,
    nodes: int,
    notice: float,
) -> None:
    """The application is told first, and has `notice` seconds to move its work off the nodes that go."""
    size = {
        **files.size,
        "nodes": str(nodes),
        "processes": str(sizes.processes.at_most(nodes * sizes.per_node)),
    }
    # An equal size goes on to the scheduler all the same, which completes a shrink that was interrupted.
    if size != files.size:
        backend.transport.write(f"{handle.folder}/size", encoded(size))
    try:
        if sizes.signal and size != files.size:
            backend.signal(native, sizes.signal)
        time.sleep(notice)
        backend.resize(handle, native, nodes, running=True)
    except Refused as error:
        # The file stays: processes may have left on its word already.
        cause = f"the application has been told of its new size, but no node was taken: {error}"
        raise refusal(cause, "if the job is still running, repeat the command") from None
