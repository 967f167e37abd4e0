"""A script that goes through us asks the scheduler for just what it would through sbatch or qsub."""

import os
import random
import re
from pathlib import Path

import pytest

from jsdl_lrms.backends.pbs.replies import quantity, read_listing
from jsdl_lrms.formats.job_script.reader import DIALECTS

from ...backends.pbs.live import SITE
from .support import pbs, sbatch

# A folder of published scripts, in `slurm/` and `pbs/`. Only their directives are used.
PUBLISHED = os.environ.get("JSDL_TEST_JOB_SCRIPTS")
COUNT = int(os.environ.get("JSDL_TEST_GENERATED_SCRIPTS", "25"))
FOR_SLURM = (
    (
        "-N 2",
        "--nodes=1",
        "-N1-3",
        "-N2 -n5",
        "-n 9 --ntasks-per-node=4",
        "--ntasks 3",
        "-N2 --tasks-per-node=2",
    ),
    ("-c2", "--cpus-per-task=3", "--cpus-per-t 1", "--mincpus=3"),
    ("-t 10", "--time=1:30", "--time 1-2", "-t 0-01:02:03", "--time=2:00:00 --time-min=30"),
    ("--mem=300", "--mem 1g", "--mem-per-cpu=200M", "--mem-per-cpu=1500K", "--mem=0"),
    ("--gres=gpu:1", "--gres gpu", "--gpus-per-node=2", "--gpus-per-node=1 --gres-flags=enforce-binding"),
    ("-J 'my job'", "--job-name=a.b # not this", "--job x"),
    ("--mail-type=ALL", "--mail-type=begin,END --mail-user=me@example.org", "--mail-type=TIME_LIMIT_90"),
    ("--exclusive", "--oversubscribe", "--contiguous", "--nice=7", "--hint=nomultithread", "--requeue"),
    ("-x n4", "--exclude=n[3-4]", "--comment='a b'", "-A p7", "-b 2040-06-01T18:00"),
    ("-a 1-3%2", "--array=0-20:5", "--array=2,4,7"),
)
FOR_PBS = (
    (
        *("-l select=2", "-l select=2:ncpus=4:mpiprocs=2:ompthreads=2", "-lselect=1:ncpus=2:mem=1gb"),
        *("-l select=3:ncpus=1 -l place=scatter:excl", "-l select=1:ncpus=2+2:ncpus=3:mpiprocs=3"),
        *("-l nodes=2:ppn=3", "-l nodes=2:ppn=2,mem=2gb", "-l ncpus=4", "-l ncpus=2,mem=300mb", "-l nodes=2"),
        "-l select=2:ncpus=1:ngpus=1 -l place=pack",
    ),
    ("-l walltime=90", "-l walltime=1:30", "-lwalltime=100:00:00", "-l walltime=1:00:00,cput=600"),
    ("-N a.b", "-Nx", "-A 'p 7'", "-P big"),
    ("-m abe -M me@example.org", "-m n", "-me"),
    ("-a 204006011800", "-p -5", "-v A=1,B=x.y", "-q workq"),
    ("-J 1-5:2", "-J 2-9%3", "-r y", "-r n"),
)
# Where a job is kept and how it is followed, which is not what it asks for.
_OURS_ON_SLURM = re.compile(
    r"\w*JobId|\w*Time(?<!StartTime)|LastSchedEval|Priority|Command|WorkDir|Std\w+|Comment|Requeue|AllocNode:Sid"
)
_OF_PBS = re.compile(
    r"Job_Name|Account_Name|project|queue|Mail_\w+|Priority|Execution_Time|Resource_List\..*|array_indices_submitted|max_run_subjobs"
)
# The words of a site, which the test's cluster does not know.
_OF_A_SITE = re.compile(r"\s*(--account|--partition|--qos|--constraint|-[ACpq])")
# Jobs are held as they are submitted, so that none runs.
SUBMIT_ALL = """
import sys, jsdl_lrms
client = jsdl_lrms.Client(sys.argv[1], site=sys.argv[2] or None)
for path in sys.argv[3:]:
    try:
        print(client.status(client.submit(jsdl_lrms.load(path)).id)[0].native_id)
    except jsdl_lrms.Refused as refused:
        print("refused", repr(str(refused)))
"""


def generated(choices, make, hold):
    rng = random.Random(14)
    picks = ([rng.choice(group) for group in choices if rng.random() < 0.5] for _ in range(COUNT))
    return [make(hold, *rng.sample(each, len(each))) for each in picks]


def published(scheduler, make, hold):
    if not PUBLISHED:
        pytest.skip("set JSDL_TEST_JOB_SCRIPTS to a folder of job scripts")
    syntax, scripts = DIALECTS[scheduler].SYNTAX, []
    for path in sorted(Path(PUBLISHED, scheduler).iterdir()):
        lines = [each.text for each in syntax.lines(path.read_text(errors="replace")) if not each.unread]
        scripts.append(make(hold, *(line for line in lines if not _OF_A_SITE.match(line))))
    return scripts


def compare(user, scripts, command, site, shown):
    """Both ways must ask for the same, or both refuse the script."""
    paths = [user.write(f"job-{number}.sh", text) for number, text in enumerate(scripts)]
    ours = user.run("python", "-c", SUBMIT_ALL, *site, *paths, timeout=900).stdout.splitlines()
    found, compared = {}, 0
    for path, text, our_id in zip(paths, scripts, ours, strict=True):
        plain = user.run(*command, path.name, expect=None)
        if plain.returncode or our_id.startswith("refused"):
            if bool(plain.returncode) != our_id.startswith("refused"):
                found[text] = (plain.stderr, our_id)
            continue
        theirs, own = shown(user, plain.stdout.strip(), text), shown(user, our_id, text)
        compared += 1
        if theirs != own:
            found[text] = sorted(theirs.items() ^ own.items())
    print(f"{compared} of {len(scripts)} scripts were compared")
    assert compared > len(scripts) / 2
    assert not found, "".join(f"{text}{difference}\n" for text, difference in found.items())


def on_slurm(user, id, text):
    shown = user.run("scontrol", "--oneliner", "show", "job", id.partition("_")[0]).stdout
    fields = dict(re.findall(r"(\S+?)=(.*?)(?= +\S+=|\s*$)", shown))
    stated = {"Comment": "--comment", "Requeue": "requeue"}
    fields = {
        name: value
        for name, value in fields.items()
        if stated.get(name, "\0") in text or not _OURS_ON_SLURM.fullmatch(name)
    }
    if "TresPerNode" in fields:
        fields["TresPerNode"] = fields["TresPerNode"].removesuffix(":1")
    if "ExcNodeList" in fields:
        fields["ExcNodeList"] = user.run("scontrol", "show", "hostlist", fields["ExcNodeList"]).stdout
    return fields


def on_a_pbs(user, id, text):
    id = re.sub(r"\[\d+\]", "[]", id)
    attributes = read_listing(user.run("qstat", "-f", "-w", id).stdout)[id]
    user.run("qdel", id)
    fields = {name: value for name, value in attributes.items() if _OF_PBS.fullmatch(name)}
    # PBS keeps the older form beside the select that it makes of it.
    fields.pop("Resource_List.nodes", None)
    fields |= {"Mail_Points": "".join(sorted(fields["Mail_Points"]))}
    fields |= {"Rerunable": attributes["Rerunable"]} if "-r " in text else {}
    fields |= dict(re.findall(r"\b([AB]|RTYPE)=([^,]*)", attributes["Variable_List"]))

    def in_bytes(text):
        return re.sub(r"(?i)\b\d+[kmg]b\b", lambda size: str(quantity(size[0])), text)

    fields = {name: in_bytes(value) for name, value in fields.items()}
    chunks = fields.get("Resource_List.select", "").split("+")
    return fields | {"Resource_List.select": str([sorted(chunk.split(":")) for chunk in chunks])}


@pytest.mark.parametrize(
    "scripts",
    [lambda *how: generated(FOR_SLURM, *how), lambda *how: published("slurm", *how)],
    ids=["generated", "published"],
)
def test_slurm_is_asked_as_sbatch_would_ask_it(user, scripts):
    compare(user, scripts(sbatch, "--hold"), ("sbatch", "--parsable"), ("slurm", ""), on_slurm)


@pytest.mark.parametrize(
    "scripts",
    [lambda *how: generated(FOR_PBS, *how), lambda *how: published("pbs", *how)],
    ids=["generated", "published"],
)
def test_pbs_is_asked_as_qsub_would_ask_it(pbs_user, scripts):
    compare(pbs_user, scripts(pbs, "-h"), ("qsub",), ("pbs", SITE), on_a_pbs)
