"""Reads #SBATCH directives."""

import re
import signal
from collections.abc import Collection, Iterable, Iterator

from ...model.counts import ceil_div
from ...model.findings import Invalid
from ...model.units import parse_slurm_time
from ...model.vocabulary import WARNING_SIGNALS
from .directives import Directive, Syntax, Takes, getopt
from .draft import Draft, Handler, inherits_all, passed_on, refused, sets, sets_priority, states, unused
from .slurm_values import host_names, log_pattern, memory, node_counts, start_time
from .values import count, generic_resources, host_resource, items, mail_types, matched

# From the manual of sbatch, 22.05 to 26.05.
_WITH_A_VALUE = """
    account acctg-freq array batch bb bbf begin chdir cluster cluster-constraint clusters comment constraint
    container container-id core-spec cores-per-socket cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot
    dependency distribution error exclude export export-file extra extra-node-info gid gpu-bind gpu-freq gpus
    gpus-per-node gpus-per-socket gpus-per-task gres gres-flags hint input job-name kill-on-invalid-dep
    licenses mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus network nodefile
    nodelist nodes
    ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket open-mode output partition power
    prefer priority profile qos reservation resources segment signal sockets-per-node switches tasks-per-node
    thread-spec threads-per-core time time-min tmp tres-bind tres-per-task uid wait-all-nodes wckey wrap
"""
_ALONE = """
    consolidate-segments contiguous help hold ignore-pbs no-requeue overcommit oversubscribe parsable quiet
    reboot spread-job spread-segments stepmgr test-only usage use-min-nodes verbose version wait
"""
_OPTIONAL = "exclusive get-user-env nice no-kill oom-kill-step propagate requeue resv-ports"
_KINDS: dict[Takes, str] = {"value": _WITH_A_VALUE, "nothing": _ALONE, "optional": _OPTIONAL}
_TAKES = {f"--{name}": kind for kind, names in _KINDS.items() for name in names.split()}
_LETTERS = {
    pair[0]: f"--{pair[2:]}"
    for pair in """
        A:account a:array b:begin B:extra-node-info c:cpus-per-task C:constraint d:dependency D:chdir e:error
        F:nodefile G:gpus h:help H:hold i:input J:job-name k:no-kill L:licenses m:distribution M:clusters
        n:ntasks N:nodes o:output O:overcommit p:partition q:qos Q:quiet s:oversubscribe S:core-spec t:time
        v:verbose V:version w:nodelist W:wait x:exclude
    """.split()  # noqa: SIM905
}
_SYNONYMS = {"--tasks-per-node": "--ntasks-per-node", "--cluster": "--clusters"}


def _options(words: Collection[str], line: int) -> Iterator[Directive]:
    if {"hetjob", "packjob"} & {word.lower() for word in words}:
        raise Invalid("a heterogeneous job cannot be followed as one job", "submit it with sbatch")
    for each in getopt(list(words), line, _LETTERS, _TAKES):
        yield Directive(_SYNONYMS.get(each.name, each.name), each.value, line, each.written)


SYNTAX = Syntax(
    title="Slurm",
    marker="#SBATCH",
    prefix=re.compile(r"#SBATCH(?=\s|-|$)"),
    options=_options,
    comments_anywhere=True,
)


def read(draft: Draft, directives: Iterable[Directive], ignored: Collection[str]) -> None:
    given = draft.latest(directives, ignored, additive=["--mail-type"])
    # These depend on what the others ask for.
    last = ("--nodelist", "--mem", "--mem-per-cpu", "--cpus-per-gpu", "--ntasks-per-gpu")
    for each in sorted(given, key=lambda each: each.name in last):
        with draft.reading(each):
            _HANDLERS.get(each.name, passed_on())(draft, each)
    # sbatch's default is that a job can be requeued, and a script that requeues itself relies on it.
    if re.search(r"\bscontrol +requeue", draft.text):
        draft.values.setdefault("Rerunnable", True)
    if all(each.name != "--export" for each in given):
        draft.lists["InheritedVariable"].append("*")
    draft.values.setdefault("Output", "slurm-%A_%a.out" if draft.array else "slurm-%j.out")
    draft.values.setdefault("Error", draft.values["Output"])


def _time(draft: Draft, directive: Directive) -> None:
    def seconds(text: str) -> int:
        form = r"(\d{1,9}-)?\d{1,9}(:\d{1,9}){0,2}"
        # Slurm counts whole minutes.
        return (
            ceil_div(parse_slurm_time(matched(form, text, "a time such as 90, 1:30:00 or 2-12")[0]), 60) * 60
        )

    if not re.fullmatch(r"(?i)unlimited|infinite|-1|0[0:-]*", directive.text):
        draft.set(directive, "WallTime", seconds)
    elif draft.target.overrides.wall_time:
        draft.unused(directive, "the call's wall time replaces it")
    elif draft.target.site.defaults.wall_time:
        draft.unused(directive, "asks for no limit, so the default of the site's profile holds", warn=True)
    else:
        draft.pass_on(directive, harmless="asks for no limit, so the queue's own holds")


def _qos(draft: Draft, directive: Directive) -> None:
    if draft.target.scheduler == "pbs":
        why = "PBS has no quality of service, so the queue sets the job's priority, limits and price"
        draft.leave_out(directive, why)
    else:
        draft.set(directive, "QoS")


def _exclude(draft: Draft, directive: Directive) -> None:
    if "/" in directive.text:
        draft.pass_on(directive)
    else:
        draft.add(directive, "ExcludedHost", *host_names(draft.filled(directive)))


def _nodelist(draft: Draft, directive: Directive) -> None:
    """Slurm takes all of these hosts, and more if it needs them. The model has only hosts to choose from."""
    hosts = [] if "/" in directive.text else host_names(draft.filled(directive))
    nodes = draft.values.get("TotalResourceCount")
    may_need_more = draft.is_own and draft.values.get("NumberOfProcesses", 1) > len(hosts)
    if hosts and (nodes == len(hosts) or not (nodes or may_need_more)):
        draft.values["TotalResourceCount"] = len(hosts)
        draft.add(directive, "HostName", *hosts)
    else:
        draft.pass_on(directive, mend="make --nodes the number of these hosts")


def _memory(draft: Draft, directive: Directive) -> None:
    if memory(draft.filled(directive)):
        element = {"--mem": "IndividualPhysicalMemory", "--mem-per-cpu": "MemoryPerCPU"}
        draft.set(directive, element.get(directive.name, "MemoryPerGPU"), memory)
    elif draft.target.overrides.memory:
        draft.unused(directive, "the call's memory replaces it")
    else:
        harmless = "the nodes are the job's alone" if draft.values.get("ExclusiveExecution") else ""
        draft.pass_on(directive, harmless=harmless, mend="0 is all of a node's memory: write that size")


def _gpus(element: str) -> Handler:
    def handler(draft: Draft, directive: Directive) -> None:
        if "," in directive.text:
            draft.pass_on(directive, mend="ask for one type of GPU")
            return
        kind, number = matched(r"(?:([\w.+-]+):)?(\d+)", draft.filled(directive), "a count of GPUs").groups()
        draft.state(directive, element, count(number, 0))
        if kind:
            draft.state(directive, "GPUType", kind)

    return handler


def _gres(draft: Draft, directive: Directive) -> None:
    if directive.text.lower() == "none":
        draft.unused(directive, "asks for nothing")
        return
    for name, kind, amount in generic_resources(draft.filled(directive)):
        if name != "gpu" or "IndividualGPUCount" in draft.values:
            draft.add(directive, "HostResource", host_resource(name, kind, amount))
            continue
        draft.state(directive, "IndividualGPUCount", count(amount, 0))
        if kind:
            draft.state(directive, "GPUType", kind)


def _for_each_gpu(element: str) -> Handler:
    """Another scheduler is asked for the product, where the GPUs on a node are known."""

    def handler(draft: Draft, directive: Directive) -> None:
        each, values = count(draft.filled(directive)), draft.values
        nodes = values.get("TotalResourceCount", 1)
        in_all = values.get("TotalGPUCount", 0) if isinstance(nodes, int) else 0
        gpus = values.get("IndividualGPUCount") or (in_all and ceil_div(in_all, nodes))
        if gpus and not draft.is_own:
            draft.state(directive, element, each * gpus)
        else:
            draft.pass_on(directive)

    return handler


def _least_cpus(draft: Draft, directive: Directive) -> None:
    if draft.is_own:
        draft.pass_on(directive)
    else:
        draft.set(directive, "IndividualCPUCount", count)


def _array(draft: Draft, directive: Directive) -> None:
    indices, percent, throttle = draft.filled(directive).partition("%")
    draft.array = Directive(directive.name, indices, directive.line, directive.written)
    if percent and count(throttle, 0):
        draft.state(directive, "MaxRunning", count(throttle))


def _open_mode(draft: Draft, directive: Directive) -> None:
    draft.appends = (
        matched("(a(?:ppend)?)|t(?:runcate)?", directive.text, "append or truncate")[1] is not None
    )
    draft.row(directive, "Output")


def _input(draft: Draft, directive: Directive) -> None:
    if "%" in directive.text:
        raise Invalid(
            "only the names of Output and Error can be patterns", "redirect the input in the script"
        )
    draft.set(directive, "Input", lambda text: "/dev/null" if text.lower() == "none" else text)


def _export(draft: Draft, directive: Directive) -> None:
    names = items(directive.text) or [draft.filled(directive)]
    if [name.upper() for name in names] in (["NONE"], ["NIL"]):
        draft.unused(
            directive, "the job gets a login environment, and of this shell's only PATH and its like"
        )
        return
    if any(name.upper() == "ALL" for name in names):
        inherits_all(draft, directive)
    draft.export(directive, (name for name in names if name.upper() != "ALL"))


def _mail_type(draft: Draft, directive: Directive) -> None:
    draft.add(directive, "MailOn", *mail_types(draft.filled(directive)))


def _signal(draft: Draft, directive: Directive) -> None:
    form, what = r"(?:([RB]{1,2}):)?(?:SIG)?(\w{1,9})(?:@(\d{1,5}))?", "a signal and a time, as in B:USR1@60"
    flags, name, seconds = matched(form, draft.filled(directive), what).groups()
    name = {str(each.value): each.name[3:] for each in signal.Signals}.get(name, name.upper())
    if "B" not in (flags or "").upper():
        draft.pass_on(directive, mend=f"to signal the script itself, write B:{name}")
    elif name not in WARNING_SIGNALS:
        raise Invalid(f"{name} cannot be a warning signal", f"use one of {', '.join(WARNING_SIGNALS)}")
    else:
        draft.state(directive, "WarningSignal", name)
        draft.values["WarningTime"] = int(seconds or 60)


def _plain_or_passed_on(handler: Handler) -> Handler:
    """For an option whose value, which it may lack, only Slurm has."""
    return lambda draft, directive: (handler if directive.value is None else passed_on())(draft, directive)


def _harmless_if(values: str, why: str) -> Handler:
    return lambda draft, each: draft.pass_on(each, harmless=why if re.fullmatch(values, each.text) else "")


_NODES = sets("TotalResourceCount", node_counts)
_HANDLERS: dict[str, Handler] = {
    "--job-name": sets("JobName"),
    "--account": sets("JobProject"),
    "--wckey": sets("Project"),
    "--partition": sets("Queue"),
    "--qos": _qos,
    **dict.fromkeys(("--nice", "--priority"), sets_priority),
    "--reservation": sets("Reservation"),
    "--constraint": sets("Constraint"),
    "--nodelist": _nodelist,
    "--exclude": _exclude,
    "--exclusive": _plain_or_passed_on(states("ExclusiveExecution", True)),
    "--requeue": _plain_or_passed_on(states("Rerunnable", True)),
    "--no-requeue": states("Rerunnable", False),
    "--time": _time,
    "--begin": lambda draft, each: draft.set(
        each, "StartTime", lambda text: start_time(text, draft.target.now)
    ),
    "--signal": _signal,
    "--array": _array,
    "--nodes": lambda draft, each: (passed_on() if each.text == "0" else _NODES)(draft, each),
    "--ntasks": sets("NumberOfProcesses", count),
    "--ntasks-per-node": sets("ProcessesPerHost", count),
    "--cpus-per-task": sets("ThreadsPerProcess", count),
    "--threads-per-core": sets("ThreadsPerCore", count),
    "--mincpus": _least_cpus,
    "--cpus-per-gpu": _for_each_gpu("IndividualCPUCount"),
    "--ntasks-per-gpu": _for_each_gpu("ProcessesPerHost"),
    **dict.fromkeys(("--mem", "--mem-per-cpu", "--mem-per-gpu"), _memory),
    "--tmp": sets("IndividualDiskSpace", memory),
    "--gres": _gres,
    "--gpus": _gpus("TotalGPUCount"),
    "--gpus-per-node": _gpus("IndividualGPUCount"),
    "--gpus-per-task": _gpus("GPUsPerProcess"),
    "--chdir": sets("WorkingDirectory"),
    "--input": _input,
    "--output": sets("Output", log_pattern),
    "--error": sets("Error", log_pattern),
    "--open-mode": _open_mode,
    "--export": _export,
    "--mail-type": _mail_type,
    "--mail-user": sets("MailTo"),
    "--dependency": passed_on(mend="submit it with --after"),
    "--distribution": _harmless_if(r"(block|\*)(:\w+)*", "tasks fill one node after another anyway"),
    "--hint": _harmless_if("nomultithread|compute_bound", "a task gets what the site counts as a CPU"),
    "--ntasks-per-core": _harmless_if("1", "a task gets what the site counts as a CPU"),
    "--prefer": passed_on(harmless="is only a wish"),
    "--time-min": passed_on(harmless="the job gets its whole time"),
    "--use-min-nodes": passed_on(harmless="the least number of nodes is asked for anyway"),
    "--oversubscribe": passed_on(harmless="the job only allows its nodes to be shared"),
    **dict.fromkeys(
        ("--acctg-freq", "--comment", "--kill-on-invalid-dep", "--wait-all-nodes"),
        passed_on(harmless="changes nothing about the job"),
    ),
    **dict.fromkeys(
        ("--ignore-pbs", "--parsable", "--quiet", "--verbose"), unused("concerns only sbatch itself")
    ),
    "--get-user-env": unused("only the shell's own variables are passed on", warn=True),
    "--wait": unused("only `jsdl submit --wait` waits for the job", warn=True),
    **dict.fromkeys(("--help", "--usage", "--version", "--test-only"), refused("would submit nothing")),
    **dict.fromkeys(("--uid", "--gid"), refused("a job runs as the user who submits it")),
    "--wrap": refused("cannot stand in a script", "write the command as the script's body"),
    "--export-file": refused("the file is not read", "name the variables in --export"),
}
