"""Runs JSDL job documents on batch systems. The names here are the public API."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING

from .model.errors import (
    Fault,
    JobFailed,
    JsdlError,
    NotAuthenticated,
    NotFound,
    OutcomeUnknown,
    PartlySubmitted,
    Refused,
    TryLater,
    Unreachable,
)
from .model.flow import Flow
from .model.job import Application, FileSystem, InFileSystem, Job, Level, Limits, Parallel, Resources, Spmd
from .model.ranges import Interval, Range
from .model.report import Entry, Fate, Report
from .model.script import Script
from .model.staging import DataStaging
from .model.status import Happening, Reason, State, Status
from .model.sweep import Sweep
from .model.temporal import Event, ExecutionIncrementStep, ExecutionTimes

if TYPE_CHECKING:
    from .client.async_client import AsyncClient
    from .client.client import Client
    from .client.details import Details, QueueStatus
    from .client.feed import Changes
    from .client.submission import AsyncSubmission, Submission
    from .executor.executor import ClusterExecutor
    from .formats.jsdl.writer import dumps
    from .formats.loading import load, loads
else:
    _HEAVY = {
        "AsyncClient": ".client.async_client",
        "AsyncSubmission": ".client.submission",
        "Changes": ".client.feed",
        "Client": ".client.client",
        "ClusterExecutor": ".executor.executor",
        "Details": ".client.details",
        "QueueStatus": ".client.details",
        "Submission": ".client.submission",
        "load": ".formats.loading",
        "loads": ".formats.loading",
        "dumps": ".formats.jsdl.writer",
    }

    def __getattr__(name):
        if name not in _HEAVY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HEAVY[name], __name__), name)


__all__ = [
    "Application",
    "AsyncClient",
    "AsyncSubmission",
    "Changes",
    "Client",
    "ClusterExecutor",
    "DataStaging",
    "Details",
    "Entry",
    "Event",
    "ExecutionIncrementStep",
    "ExecutionTimes",
    "Fate",
    "Fault",
    "FileSystem",
    "Flow",
    "Happening",
    "InFileSystem",
    "Interval",
    "Job",
    "JobFailed",
    "JsdlError",
    "Level",
    "Limits",
    "NotAuthenticated",
    "NotFound",
    "OutcomeUnknown",
    "Parallel",
    "PartlySubmitted",
    "QueueStatus",
    "Range",
    "Reason",
    "Refused",
    "Report",
    "Resources",
    "Script",
    "Spmd",
    "State",
    "Status",
    "Submission",
    "Sweep",
    "TryLater",
    "Unreachable",
    "dumps",
    "load",
    "loads",
]

logging.getLogger(__name__).addHandler(logging.NullHandler())
