"""What `show` and `queues` tell."""

from dataclasses import asdict, dataclass

from ..backends.base import Backend
from ..model.cluster import JobCounts, QueueLimits
from ..model.status import Status
from ..store.task import Task


@dataclass(frozen=True, kw_only=True)
class Details:
    """What was submitted for a job, and from where. Of a job that release 0.1 stored, some are None."""

    status: Status
    command: tuple[str, ...] | None
    """The program and its arguments. Text in which the members of a sweep differ is `{...}`."""
    working_directory: str | None
    """The one that the document names, if any."""
    wall_time: int | None
    """The time limit, in seconds."""
    file: str | None
    """The document or job script that it was read from."""
    host: str | None
    """The machine that it was submitted from."""
    directory: str | None
    """The submitter's directory on that machine."""
    backend: str
    ssh: str | None
    """The login node, if it was reached over ssh."""
    folder: str
    """The job folder on the cluster."""

    def as_dict(self) -> dict[str, object]:
        """Returns the fields as `--json` prints them, with those of the status among them."""
        return self.status.as_dict() | {name: it for name, it in vars(self).items() if name != "status"}


@dataclass(frozen=True, kw_only=True)
class QueueStatus:
    """A queue's limits and load. None is no limit, or that the scheduler does not tell."""

    name: str
    is_default: bool
    max_wall_time: int | None
    """In seconds. This and the next two are for one job."""
    max_nodes: int | None
    max_cpus: int | None
    max_running_jobs: int | None
    """This and the next are for all of the caller's jobs."""
    max_queued_jobs: int | None
    nodes: int | None
    cpus: int | None
    """Physical cores, which other queues may share."""
    free_cpus: int | None
    gpus: int | None
    free_gpus: int | None
    running_jobs: int | None
    """This and the next count every user's jobs that the scheduler lets the caller see."""
    waiting_jobs: int | None

    def as_dict(self) -> dict[str, object]:
        """Returns the fields as `--json` prints them."""
        return asdict(self)


def details_of(job: Task, status: Status) -> Details:
    record, asked = job.journal.record, job.unit.asked
    return Details(
        status=status,
        command=asked.command if asked else None,
        working_directory=asked.directory if asked else None,
        wall_time=asked.wall_time if asked else None,
        file=record.origin.file,
        host=record.origin.host,
        directory=record.origin.directory,
        backend=record.access["backend"],
        ssh=record.access["ssh"],
        folder=job.unit.folder if job.unit.workers else job.folder,
    )


def queues_of(backend: Backend) -> list[QueueStatus]:
    """A scheduler that has no queues is shown as one, under its own name."""
    cluster = backend.cluster()
    queues = cluster.queues or [QueueLimits(name=backend.site.backend or "")]
    counts = backend.job_counts([queue.name for queue in queues])

    def status(queue: QueueLimits) -> QueueStatus:
        hosts = [host for host in cluster.hosts if host.queues is None or queue.name in host.queues]
        jobs: JobCounts | None = counts.get(queue.name)

        def total(name: str) -> int | None:
            return sum(getattr(host, name) for host in hosts) if cluster.hosts else None

        return QueueStatus(
            name=queue.name,
            is_default=queue.name == (backend.site.defaults.queue or cluster.default_queue),
            max_wall_time=queue.max_wall_time,
            max_nodes=queue.max_nodes,
            max_cpus=queue.max_cpus,
            max_running_jobs=queue.max_running_jobs,
            max_queued_jobs=queue.max_queued_jobs,
            nodes=len(hosts) if cluster.hosts else None,
            cpus=total("cpus"),
            free_cpus=total("free_cpus"),
            gpus=total("gpus"),
            free_gpus=total("free_gpus"),
            running_jobs=jobs.running if jobs else None,
            waiting_jobs=jobs.waiting if jobs else None,
        )

    return list(map(status, queues))
