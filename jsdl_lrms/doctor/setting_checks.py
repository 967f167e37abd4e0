"""Checks of what a job finds around it: files, variables and programs."""

from dataclasses import replace
from importlib.resources import files
from urllib.parse import quote

from ..formats.jsdl.document import loads
from ..formats.jsdl.writer import dumps
from ..model.staging import DataStaging
from ..planner.notes import plural
from .findings import Finding, listed, ok, skipped
from .parallel_checks import of_each_rank
from .trial import Trial

_AWKWARD = ("", "two words", 'it\'s "so"', "$HOME `id` *", "a,b=c\\", "é%j")
_OLDEST_BASH = (4, 2)
_TOOLS = "cat date env head ln mkdir mktemp mv rm sleep sort tr"


def shared_folder(trial: Trial) -> Finding:
    trial.folder.write("note", "from the client")
    status = trial.run(trial.job(trial.bash('cat note >"rank-$JSDL_RANK"', spmd=trial.spread())))
    copies = of_each_rank(trial, trial.nodes)
    trial.same(status, "what each node read and wrote back", copies, ["from the client"] * trial.nodes)
    trial.same(status, "nodes in the job's own record", status.nodes, trial.nodes)
    return ok(f"it is read and written from {plural(trial.nodes, 'node')}")


def node_programs(trial: Trial) -> Finding:
    code = f"""{{
        echo "${{BASH_VERSINFO[0]}}.${{BASH_VERSINFO[1]}}"
        for tool in {_TOOLS}; do type "$tool" &>/dev/null || echo "$tool"; done
    }} >"rank-$JSDL_RANK" """
    status = trial.run(trial.job(trial.bash(code, spmd=trial.spread())))
    nodes = [text.split() or ["0"] for text in of_each_rank(trial, trial.nodes)]
    if missing := [tool for words in nodes for tool in words[1:]]:
        raise trial.failure(status, f"a node has no {listed(missing)} on PATH")
    versions = [words[0] for words in nodes]
    if old := [each for each in versions if tuple(map(int, each.split("."))) < _OLDEST_BASH]:
        raise trial.failure(status, f"a node has bash {listed(old)}")
    return ok(f"bash {listed(versions)} and coreutils")


def environment(trial: Trial) -> Finding:
    variables = {f"DOCTOR_{place}": text for place, text in enumerate(_AWKWARD)}
    words = " ".join(f'"${{{name}-unset}}"' for name in variables)
    code = f"""printf '%s\\n' "$@" {words} "$(id -un)" >"rank-$JSDL_RANK" """
    status = trial.run(trial.job(trial.bash(code, *_AWKWARD, environment=variables, spmd=trial.spread())))
    user, count = trial.patient.backend.transport.identity().user, len(_AWKWARD)
    for lines in map(str.splitlines, of_each_rank(trial, trial.nodes)):
        trial.same(status, "arguments", lines[:count], list(_AWKWARD))
        trial.same(status, "variables", lines[count:-1], list(_AWKWARD))
        trial.same(status, "the user", lines[-1], user)
    return ok("arguments and variables reach each process as written, under your name")


def streams(trial: Trial) -> Finding:
    trial.folder.write("in", "to output\n")
    status = trial.run(trial.job(trial.bash("cat; echo to error >&2", input="in", output="out", error="err")))
    trial.same(status, "the output", trial.folder.read("out"), "to output\n")
    trial.same(status, "the end of the errors", (trial.folder.read("err") or "")[-9:], "to error\n")
    return ok("input, output and error are the files that the job names")


def staging(trial: Trial) -> Finding:
    source, target = trial.folder.write("far/source", "there"), f"{trial.folder}/far/target"
    transfers = [
        DataStaging(file_name="fetched", source=f"file://{quote(source)}"),
        DataStaging(file_name="uploaded", source=b" and back"),
        DataStaging(file_name="result", target=f"file://{quote(target)}"),
    ]
    status = trial.run(replace(trial.job(trial.bash("cat fetched uploaded >result")), data_staging=transfers))
    trial.same(status, "the file that was staged out", trial.folder.read("far/target"), "there and back")
    return ok("files are staged in and out; no remote scheme was tried")


def array(trial: Trial) -> Finding:
    backend = trial.patient.backend
    if not backend.capabilities.array_size:
        return skipped("the back end has no arrays")
    document = dumps(trial.job(trial.bash('echo got "$1"', "value")))
    head, _, tail = document.rpartition("</")
    sweep = (files(__package__) / "sweep.xml").read_text()
    members = trial.wait(trial.submit(loads(f"{head}{sweep}</{tail}")))
    for number, status in enumerate(members, 1):
        trial.expect(status)
        trial.same(status, f"the value of member {number}", trial.reports(status), [[str(number)]])
    return ok("each of 3 members got its own value")
