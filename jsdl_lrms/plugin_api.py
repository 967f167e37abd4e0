"""All that a back end or a launcher in another package may import, beside `jsdl_lrms` itself."""

from .backends.base import Accepted, Backend, Directive, Request
from .model.cluster import Capabilities, Cluster, Host, QueueLimits
from .model.launcher import Launcher
from .model.plan import Note, Plan
from .model.tracking import Dependency, Handle, NativeId, SchedulerStatus, SubmitParams, WaitReason
from .transports.base import NoReply, Reply

__all__ = [
    "Accepted",
    "Backend",
    "Capabilities",
    "Cluster",
    "Dependency",
    "Directive",
    "Handle",
    "Host",
    "Launcher",
    "NativeId",
    "NoReply",
    "Note",
    "Plan",
    "QueueLimits",
    "Reply",
    "Request",
    "SchedulerStatus",
    "SubmitParams",
    "WaitReason",
]
