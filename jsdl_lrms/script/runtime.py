"""Chooses the files of templates/runtime that a job's script needs."""

from collections.abc import Container

from ..model.plan import Plan
from .job_script import script_files

_REMOTE = frozenset(["http", "ftp", "sftp", "rsync", "site"])


def runtime_files(
    plan: Plan, *, stored: bool, own_starter: bool, features: Container[str]
) -> tuple[str, ...]:
    """Return their names in order. A later file may replace a function of an earlier one.

    `features` holds what the plan does not tell: `array`, `fill`, `follows`, `shrinks`, `sizes`, `hostfile`,
    `mpiexec`, `workers`.
    """
    command, launch, timing = plan.command, plan.launch, plan.timing
    shares = stored and not plan.side and (plan.transfers or command.output or command.error)
    wanted = {
        "ending": True,
        "defaults": True,
        "record" if stored else "standalone": True,
        "signals": True,
        "setup": True,
        "run": True,
        "stopping": plan.sends_signals or "workers" in features,
        "sizes": "sizes" in features,
        "site": plan.site.prologue or command.modules,
        "mounts": command.mounts,
        "limits": plan.ulimits,
        "untrusted": plan.site.untrusted,
        "flow/records": "follows" in features or shares,
        "flow/following": "follows" in features,
        "flow/workers": "follows" in features,
        "sweep/member": "array" in features,
        "sweep/fill": "fill" in features,
        "launch/launch": launch.launchers,
        "launch/process": launch.launchers,
        "launch/choice": len(launch.launchers) > 1 or launch.rivals,
        "launch/hostfile": "hostfile" in features,
        "launch/remote_shell": own_starter or (command.script and "mpiexec" in features),
        "launch/own_starter": own_starter,
        "launch/shrinking": "shrinks" in features,
        "events/rules": plan.supervised,
        "events/supervision": plan.supervised,
        "events/inbox": plan.listens and stored,
        "events/marks": timing.worst or "reduce" in plan.own_verbs,
        "events/calendar": timing.waiting or timing.deadline,
        "staging/files": plan.transfers or shares,
        **({f"staging/{name}": used for name, used in _staging(plan).items()} if plan.transfers else {}),
        "staging/sharing": shares,
        "log_names": command.patterns or command.script,
        "warning": plan.warning,
        **script_files(plan, is_led="mpiexec" in features, in_workers="workers" in features),
        **{f"workers/{name}": "workers" in features for name in ("worker", "lanes", "slot", "member")},
        "scheduler/launch": launch.launchers or command.script,
        "scheduler/other_jobs": "follows" in features or shares,
        "scheduler/workers": "workers" in features,
        "scheduler/functions": True,
    }
    return tuple(name for name, used in wanted.items() if used)


def _staging(plan: Plan) -> dict[str, object]:
    fetches = {each.source.method for each in plan.transfers if each.source}
    sends = {each.target.method for each in plan.transfers if each.target}
    methods = fetches | sends
    deletes = plan.side == "out" or any(each.delete for each in plan.transfers)
    appends = any(each.flag == "append" for each in plan.transfers)
    return {
        "moving": methods,
        "stage_in": fetches,
        "stage_out": sends,
        "freshness": sends,
        "replacing": sends,
        "lock": appends or "file" in sends,
        "append": appends,
        "deleting": deletes,
        "leading_back": deletes and sends & _REMOTE,
        "uri": "file" in methods or methods & _REMOTE,
        "curl": methods & {"http", "ftp"},
        "upload": methods & {"upload", "content"},
        **{name: name in methods for name in ("file", "http", "ftp", "sftp", "rsync", "site", "transit")},
        "transfer_job": plan.side == "out",
    }
