"""All that a back end or a launcher in another package may import, beside `jsdl_lrms` itself."""

from .backends.base import Accepted, Backend, CallerDefault, Directive, Request, SettingFault, Token
from .backends.dependencies import dependency_list
from .backends.doctor import CheckedBackend, SchedulerChecks
from .backends.findings import Finding, Outcome, listed
from .backends.logs import last_words
from .backends.options import directive_faults, explain_clash, split_options
from .backends.postponed import Postponed, TooManyJobs
from .cached import cached
from .frozen import replace
from .launchers import MPICH, OPEN_MPI
from .model.cluster import Capabilities, Cluster, Host, Identity, JobCounts, QueueLimits
from .model.counts import Counts, ceil_div
from .model.errors import refusal
from .model.host_lists import expand_hosts, fold_hosts
from .model.launcher import Launcher
from .model.plan import Note, Placement, Plan, Shape, Tasks
from .model.script import array_spec, is_one_range
from .model.site import NodeFacts, Site
from .model.status import ENDED, WAITING, Usage
from .model.timing import LEAST_TIME_ELEMENTS
from .model.tracking import (
    Dependency,
    Handle,
    NativeId,
    SchedulerStatus,
    SubmitParams,
    WaitReason,
    member_tag,
)
from .model.units import format_duration, format_size
from .model.variables import OF_THE_SCRIPT, OF_THE_SHELL
from .model.vocabulary import MAIL_EVENTS
from .planner.notes import plural
from .planner.placement import usable_hosts
from .script.quoting import Code, quote
from .transports.base import NEEDS_FILES, NoReply, Reply, Transport
from .transports.local import LocalTransport

__all__ = [
    "ENDED",
    "LEAST_TIME_ELEMENTS",
    "MAIL_EVENTS",
    "MPICH",
    "NEEDS_FILES",
    "OF_THE_SCRIPT",
    "OF_THE_SHELL",
    "OPEN_MPI",
    "WAITING",
    "Accepted",
    "Backend",
    "CallerDefault",
    "Capabilities",
    "CheckedBackend",
    "Cluster",
    "Code",
    "Counts",
    "Dependency",
    "Directive",
    "Finding",
    "Handle",
    "Host",
    "Identity",
    "JobCounts",
    "Launcher",
    "LocalTransport",
    "NativeId",
    "NoReply",
    "NodeFacts",
    "Note",
    "Outcome",
    "Placement",
    "Plan",
    "Postponed",
    "QueueLimits",
    "Reply",
    "Request",
    "SchedulerChecks",
    "SchedulerStatus",
    "SettingFault",
    "Shape",
    "Site",
    "SubmitParams",
    "Tasks",
    "Token",
    "TooManyJobs",
    "Transport",
    "Usage",
    "WaitReason",
    "array_spec",
    "cached",
    "ceil_div",
    "dependency_list",
    "directive_faults",
    "expand_hosts",
    "explain_clash",
    "fold_hosts",
    "format_duration",
    "format_size",
    "is_one_range",
    "last_words",
    "listed",
    "member_tag",
    "plural",
    "quote",
    "refusal",
    "replace",
    "split_options",
    "usable_hosts",
]
