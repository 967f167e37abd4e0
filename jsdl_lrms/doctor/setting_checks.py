"""Checks of what a job finds around it: files, variables and programs."""

from dataclasses import replace
from urllib.parse import quote

from .. import DataStaging, Reason, Refused, Sweep
from ..plugin_api import Finding, listed, plural
from .checking import from_refusal
from .probe import Probe

_AWKWARD = ("", "two words", 'it\'s "so"', "$HOME `id` *", "a,b=c\\", "é%j")
_OLDEST_BASH = (4, 2)
_TOOLS = "cat date env head ln mkdir mktemp mv rm sleep sort tr"
_MEMORY_LIMIT = 2**27
# In a process of its own, which holds three times the limit and tells how much of that is in memory.
_GREEDY = f"""(printf -v held '%*s' {3 * _MEMORY_LIMIT} ''; grep ^VmRSS "/proc/$BASHPID/status"; :) |
    tr -cd 0-9 >"rank-$JSDL_RANK" """


def shared_folder(probe: Probe) -> Finding:
    probe.folder.write("note", "from the client")
    read, late = probe.site.backend.transport.read, [f"{probe.folder}/late"]
    read(late)
    code = 'cat note >"rank-$JSDL_RANK"; : >late'
    status = probe.run(probe.job(probe.bash(code, spmd=probe.spread())))
    habit = "it remembers for a while that a file was missing" if read(late) == [None] else ""
    copies = probe.of_each_rank(probe.nodes)
    probe.same(status, "what each node read and wrote back", copies, ["from the client"] * probe.nodes)
    probe.same(status, "nodes in the job's own record", status.nodes, probe.nodes)
    return Finding.ok(f"it is read and written from {plural(probe.nodes, 'node')}", habit)


def node_programs(probe: Probe) -> Finding:
    code = f"""{{
        echo "${{BASH_VERSINFO[0]}}.${{BASH_VERSINFO[1]}}"
        for tool in {_TOOLS}; do type "$tool" &>/dev/null || echo "$tool"; done
    }} >"rank-$JSDL_RANK" """
    status = probe.run(probe.job(probe.bash(code, spmd=probe.spread())))
    nodes = [text.split() or ["0"] for text in probe.of_each_rank(probe.nodes)]
    if missing := [tool for words in nodes for tool in words[1:]]:
        raise probe.failure(status, f"a node has no {listed(missing)} on PATH")
    versions = [words[0] for words in nodes]
    if old := [each for each in versions if tuple(map(int, each.split("."))) < _OLDEST_BASH]:
        raise probe.failure(status, f"a node has bash {listed(old)}")
    return Finding.ok(f"bash {listed(versions)} and coreutils")


def environment(probe: Probe) -> Finding:
    variables = {f"DOCTOR_{place}": text for place, text in enumerate(_AWKWARD)}
    words = " ".join(f'"${{{name}-unset}}"' for name in variables)
    code = f"""printf '%s\\n' "$@" {words} "$(id -un)" >"rank-$JSDL_RANK" """
    status = probe.run(probe.job(probe.bash(code, *_AWKWARD, environment=variables, spmd=probe.spread())))
    user, count = probe.site.backend.transport.identity().user, len(_AWKWARD)
    for lines in map(str.splitlines, probe.of_each_rank(probe.nodes)):
        probe.same(status, "arguments", lines[:count], list(_AWKWARD))
        probe.same(status, "variables", lines[count:-1], list(_AWKWARD))
        probe.same(status, "the user", lines[-1], user)
    return Finding.ok("arguments and variables reach each process as written, under your name")


def streams(probe: Probe) -> Finding:
    probe.folder.write("in", "to output\n")
    status = probe.run(probe.job(probe.bash("cat; echo to error >&2", input="in", output="out", error="err")))
    probe.same(status, "the output", probe.folder.read("out"), "to output\n")
    probe.same(status, "the end of the errors", (probe.folder.read("err") or "")[-9:], "to error\n")
    return Finding.ok("input, output and error are the files that the job names")


def staging(probe: Probe) -> Finding:
    source, target = probe.folder.write("far/source", "there"), f"{probe.folder}/far/target"
    transfers = [
        DataStaging(file_name="fetched", source=f"file://{quote(source)}"),
        DataStaging(file_name="uploaded", source=b" and back"),
        DataStaging(file_name="result", target=f"file://{quote(target)}"),
    ]
    status = probe.run(replace(probe.job(probe.bash("cat fetched uploaded >result")), data_staging=transfers))
    probe.same(status, "the file that was staged out", probe.folder.read("far/target"), "there and back")
    return Finding.ok("files are staged in and out; no remote scheme was tried")


def array(probe: Probe) -> Finding:
    backend = probe.site.backend
    if not backend.capabilities.array_size:
        return Finding.skipped("the back end has no arrays")
    job = probe.job(probe.bash('echo got "$1"', "{value}"))
    try:
        id = probe.submit(Sweep(job, [{"value": number} for number in (1, 2, 3)]))
    except Refused as refused:
        return from_refusal(refused, "allow arrays in the scheduler, or set max_array_size in the profile")
    for number, status in enumerate(probe.wait(id), 1):
        probe.expect(status)
        probe.same(status, f"the value of member {number}", probe.reports(status), [[str(number)]])
    return Finding.ok("each of 3 members got its own value")


def memory_limit(probe: Probe) -> Finding:
    if not probe.site.scheduler.enforces_memory() or probe.site.profile.memory_style == "none":
        return Finding.skipped("the scheduler is not known to enforce one")
    if probe.site.least(probe.target.queue, "min_memory") > _MEMORY_LIMIT:
        return Finding.skipped("the queue demands more memory than a tiny job should fill")
    job = probe.job(probe.bash(_GREEDY, spmd=probe.spread()), individual_physical_memory=_MEMORY_LIMIT)
    (status,) = probe.wait(probe.submit(job))
    if status.reason not in (Reason.OUT_OF_MEMORY, Reason.SIGNAL):
        probe.expect(status)
    # A site that grants more than was asked for, such as a whole node, has not broken its word.
    granted = max(_MEMORY_LIMIT, (status.memory or 0) // probe.nodes)
    if granted > _MEMORY_LIMIT * 3 // 2:
        return Finding.skipped("a job is given more memory than it asks for")
    # The process may have been killed, or moved to swap. Either keeps the limit.
    if any(int(kib or 0) * 1024 > 2 * _MEMORY_LIMIT for kib in probe.of_each_rank(probe.nodes)):
        raise probe.failure(status, "a job that asked for 128M of memory held over twice that")
    return Finding.ok("a job cannot hold more memory than it asked for")
