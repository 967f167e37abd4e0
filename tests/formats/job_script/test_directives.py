"""What a script's directives ask for, on its own scheduler and on another."""

import pickle
from dataclasses import replace
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jsdl_lrms import Client, Fate, Flow, InFileSystem, Refused, Sweep, dumps, loads
from jsdl_lrms.backends.base import Request
from jsdl_lrms.backends.local.backend import Local
from jsdl_lrms.formats.job_script.body import scheduler_calls
from jsdl_lrms.formats.loading import read
from jsdl_lrms.model.overrides import Overrides
from jsdl_lrms.model.site import Site

from .support import TRAIN, asked, grid_engine, pbs, refusal, report, sbatch, script

pytestmark = pytest.mark.usefixtures("nowhere")
ONE_CHUNK = "-l select=1:ncpus=1:mpiprocs=1:ompthreads=1"


@pytest.mark.parametrize(
    ("directives", "options"),
    [
        ("-t 10", "--time=0-00:10:00"),
        ("-t1:30", "--time=0-00:02:00"),
        ("--time 2-12", "--time=2-12:00:00"),
        ("--time=UNLIMITED", "--time=UNLIMITED"),
        ("-N3 -n 9 --tasks=4 # --mem=1", "--nodes=3 --ntasks=9 --ntasks-per-node=4"),
        ("--nodes=2-4 --cpus-per-t=3", "--nodes=2-4 --cpus-per-task=3"),
        ("-n 8 -N 4 --ntasks-per-node=4", "--ntasks=8 --nodes=4 --ntasks-per-node=4"),
        ("--mem=4gb --tmp 1500k", "--mem=4096M --tmp=2M"),
        ("--mem=0 --exclusive", "--mem=0 --exclusive"),
        ("-G a100:4 --mem-per-gpu=2G", "--gpus=a100:4 --mem-per-gpu=2048M"),
        ("--gres=ssd:100G,gpu:v100", "--gres=gpu:v100:1,ssd:100G"),
        ("-n2 --gpus-per-task=1", "--ntasks=2 --gpus-per-task=1"),
        ("-x 'n[08-10],b'", "--exclude=n08,n09,n10,b"),
        ("-w n[1-2]", "--nodes=2 --nodelist=n1,n2"),
        ("-w n1 -n 64", "--ntasks=64 --nodelist=n1"),
        ("--mail-type=begin --mail-type=END,TIME_LIMIT_80", "--mail-type=BEGIN,END,TIME_LIMIT_80"),
        ("-b now+2hours", "--begin=now+7200"),
        ("-p a#b", "--partition=a"),
        ('-C "[a|b]" -p a -p b', "--constraint=[a|b] --partition=b"),
        ("-Hs --hint=nomultithread -L x:2", "--hold --oversubscribe --hint=nomultithread --licenses=x:2"),
        ("--array=5-50:5%3", "--array=5-50:5%3"),
        ("-a 7,1-3", "--array=1-3,7"),
    ],
)
def test_slurm_is_asked_for_what_its_script_states_and_no_more(directives, options):
    assert asked(sbatch(directives), "slurm") == set(options.split())


@pytest.mark.parametrize(
    ("directives", "options"),
    [
        ("-l select=2:ncpus=4:mem=1GB:model=bro", "-l select=2:ncpus=4:mem=1024mb:model=bro"),
        ("-lselect=2 -lplace=pack:excl", "-l select=2|-l place=pack:excl"),
        ("-l select=1:ncpus=4+2:ncpus=8", "-l select=1:ncpus=4+2:ncpus=8"),
        ("-l nodes=2:ppn=3,mem=2gb", "-l select=2:ncpus=3:mpiprocs=3:mem=1024mb|-l place=scatter"),
        ("-l ncpus=4", "-l select=1:ncpus=4|-l place=pack"),
        ("-l walltime=90 # seconds", "-l walltime=00:01:30"),
        ("-l walltime=1:30,\\\njob_priority=low", "-l walltime=00:01:30|-l job_priority=low"),
        ("-P p -A a -m ea -M me@x -p 7", "-P p|-A a|-m ae|-M me@x|-p 7"),
        ("-a 203006011800", "-a 203006011800.00"),
        ("-J 1-9:2%2", "-J 1-9:2%2|-r y"),
    ],
)
def test_pbs_is_asked_for_what_its_script_states_and_no_more(directives, options):
    assert asked(pbs(directives), "pbs") == set(options.split("|"))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (
            pbs("-l select=2:ncpus=64:mpiprocs=4:ngpus=4:mem=40gb:gpu_type=v100"),
            "--nodes=2 --ntasks-per-node=4 --cpus-per-task=16 --mem=40960M --gres=gpu:v100:4",
        ),
        (pbs("-l select=8:ncpus=1:mem=1gb"), "--ntasks=8 --mem-per-cpu=1024M"),
        (pbs("-l select=2:ncpus=4 -l place=pack"), "--nodes=1 --ntasks-per-node=2 --cpus-per-task=4"),
        (
            pbs("-l nodes=2:ppn=3:ib,pmem=1gb"),
            "--nodes=2 --ntasks-per-node=3 --cpus-per-task=1 --mem-per-cpu=1024M --constraint=ib",
        ),
        (pbs("-l select=1:scratch=10gb -P p"), "--nodes=1 --ntasks=1 --gres=scratch:10G --wckey=p"),
        (pbs("-t 1-4 -m abe"), "--ntasks=1 --array=1-4 --mail-type=FAIL,BEGIN,END"),
        (
            grid_engine("-pe smp 4", "-l h_rt=1::, h_vmem=2G"),
            "--nodes=1 --ntasks=1 --cpus-per-task=4 --time=0-01:00:00 --mem-per-cpu=2048M",
        ),
        (grid_engine("-pe smp 4", body="mpirun a.out"), "--nodes=1 --ntasks=4"),
        (grid_engine("-pe mpi 16 -soft -l fast"), "--ntasks=16"),
        (grid_engine("-t 2-10:2", body="true\n#$ -tc 2"), "--ntasks=1 --array=2-10:2%2"),
    ],
)
def test_another_schedulers_script_keeps_its_request_on_slurm(text, options):
    assert asked(text, "slurm") == set(options.split())


@pytest.mark.parametrize(
    ("directives", "options"),
    [
        (
            "-N2 --ntasks-per-node=4 -c2 --mem-per-cpu=1G",
            "2:ncpus=8:mpiprocs=4:ompthreads=2:mem=8192mb scatter",
        ),
        ("-n 8 -c 2", "8:ncpus=2:mpiprocs=1:ompthreads=2 free"),
        ("-N2 -G4 --mem-per-gpu=1G", "2:ncpus=1:mpiprocs=1:ompthreads=1:mem=2048mb:ngpus=2 scatter"),
        ("--gres=gpu:2,ssd:5G --cpus-per-gpu=3", "1:ncpus=6:mpiprocs=1:ompthreads=1:ngpus=2:ssd=5G scatter"),
        ("--exclusive --mem=0 -m block", "1:ncpus=1:mpiprocs=1:ompthreads=1 scatter:exclhost"),
    ],
)
def test_a_script_for_slurm_keeps_its_request_on_pbs(directives, options):
    select, place = options.split()
    assert asked(sbatch(directives), "pbs") == {f"-l select={select}", f"-l place={place}"}


@pytest.mark.parametrize(
    ("text", "output"),
    [
        (sbatch("-o %J-%3t-%s-%q-%4a%%"), "%j-000-batch-%%q-%4a%%"),
        (pbs("-o host:~/a.$PBS_JOBID"), InFileSystem("HOME", "a.%j")),
        (pbs("-o logs/ -J 1-2"), "logs/%A.%a.OU"),
        (pbs("-k oe"), InFileSystem("HOME", "%x.o%j")),
        (grid_engine("-o $HOME"), InFileSystem("HOME", "%x.o%j")),
        (grid_engine("-o $JOB_NAME.$TASK_ID"), "%x.%a"),
    ],
)
def test_a_log_is_named_as_its_scheduler_would_name_it(text, output, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    job = loads(text)
    assert (job[0] if isinstance(job, Sweep) else job).application.output == output


def test_a_profile_names_a_sites_own_resources_and_environments(tmp_path):
    text = grid_engine("-pe mpi-16 32", "-l rmem=2G,tmp=1G,infiniband")
    assert "[script_resources]" in (said := refusal(text, "slurm"))
    assert "[parallel_environments]" in said
    (site := tmp_path / "site.toml").write_text(
        '[script_resources]\nrmem = "MemoryPerCPU"\ntmp = "ignore"\ninfiniband = "Constraint"\n'
        '[parallel_environments]\n"mpi-*" = "16"\n'
    )
    options = "--ntasks=32 --ntasks-per-node=16 --mem-per-cpu=2048M --constraint=infiniband"
    assert asked(text, "slurm", site=site) == set(options.split())


def test_a_script_for_two_schedulers_uses_the_targets_directives():
    text = "#!/bin/csh\n#SBATCH -t 10\n#SBATCH --bad\n#PBS -l walltime=10\n"
    assert asked(text, "pbs") == {"-l walltime=00:00:10"}
    assert "job.sh:3: #SBATCH: there is no option --bad" in refusal(text, "slurm")
    flow = Flow(
        [replace(loads(sbatch("-J a")), name="a"), loads(text.replace("--bad", "-J b") + "#PBS -N b")],
        "a ; b",
    )
    assert "-l walltime=00:00:10" in "".join(Client("pbs").prepare(flow, offline=True).scripts())


def test_every_directive_has_a_row_with_its_line():
    text = sbatch(
        "-N1 -t 5",
        "-t 6 --nice",
        "-o a --open-mode=append -v",
        body="#PBS -q x\n  #SBATCH -n2\ntrue\n#SBATCH -n3",
    )
    found = report(text, "slurm")
    rows = {(each.line, each.element, each.fate) for each in found.entries if each.line}
    assert rows == {
        (1, "#!", Fate.SCRIPT),
        *((2, "-N", Fate.SCHEDULER), (2, "-t", Fate.INFORMATIONAL)),
        *((3, "-t", Fate.SCRIPT), (3, "--nice", Fate.UNCHECKED)),
        *((4, "-o", Fate.SCRIPT), (4, "--open-mode", Fate.SCRIPT), (4, "-v", Fate.INFORMATIONAL)),
        *(
            (line, marker, Fate.INFORMATIONAL)
            for line, marker in ((5, "#PBS"), (6, "#SBATCH"), (8, "#SBATCH"))
        ),
    }
    assert [each.line for each in found.warnings] == [3, 6, 8]


@pytest.mark.parametrize(
    ("text", "backend", "message"),
    [
        (sbatch("--account=[budget code]"), "slurm", "2: --account: [budget code] is a placeholder"),
        (pbs("-A <project>"), "pbs", "2: -A: <project> is a placeholder; fill it in, or give --account"),
        (sbatch("-J {{ name }}"), "slurm", "2: -J: {{ name }} is a placeholder"),
        (sbatch("-o $SCRATCH/log"), "slurm", "2: -o: Slurm does not expand $SCRATCH"),
        (sbatch("-o ~/log"), "slurm", "2: -o: Slurm does not expand ~"),
        (sbatch("-n $N"), "slurm", "2: -n: Slurm does not expand $N"),
        (sbatch("-N1", "--tiem=3"), "slurm", "3: #SBATCH: there is no option --tiem; did you mean --time?"),
        (sbatch("--n=3"), "slurm", "2: #SBATCH: --n is the start of several options"),
        (sbatch("--time = 3"), "slurm", "2: #SBATCH: '3' is not an option"),
        (sbatch("\u2013N 3"), "slurm", "typographic dash"),
        (sbatch("-J 'a"), "slurm", "2: #SBATCH: the quote ' is not closed"),
        (sbatch("-t 1h"), "slurm", "2: -t: '1h' is not a time"),
        (sbatch("--mem=1.5G"), "slurm", "2: --mem: '1.5G' is not a size"),
        (
            sbatch("--mem=1G", "--mem-per-cpu=1G"),
            "slurm",
            "3: --mem-per-cpu: the job asks for its memory in another",
        ),
        (sbatch("-N 1 -n 8 --ntasks-per-node=2"), "slurm", "cannot hold together"),
        (sbatch("-a 1-2000000"), "slurm", "2: -a: has more members than the limit"),
        (sbatch("-x n[1-99999]"), "slurm", "limit of 10,000"),
        (sbatch("-n 1", "hetjob"), "slurm", "3: #SBATCH: a heterogeneous job"),
        (sbatch("-L matlab"), "pbs", "2: -L: only Slurm has this"),
        (sbatch("--gres=gpu:a100:1"), "pbs", "2: --gres: each PBS site has its own resource"),
        (pbs("-N a", body="rm -r $PBS_SCRATCH/*"), "slurm", "3: PBS_SCRATCH: only PBS sets this variable"),
        (sbatch("-n 1", body="a -g ${SLURM_JOB_GPUS}"), "pbs", "3: SLURM_JOB_GPUS: only Slurm sets"),
        (pbs("-l naccesspolicy=singleuser"), "slurm", "2: -l naccesspolicy: only PBS has this"),
        (grid_engine("-l rt_G.small=1"), "slurm", 'give "rt_G.small" the element that it stands for'),
        (
            sbatch("-n 2", body="# sacct\nsrun a\nx=$(squeue)"),
            "pbs",
            "5: squeue: only Slurm can run `squeue`",
        ),
        (sbatch("-n 2", body="srun -n 1 a"), "pbs", "3: srun: only Slurm can run `srun -n`"),
        (pbs("-l select=N:ncpus=2"), "pbs", "2: -l select: 'N' is not a whole number"),
        (pbs("-l select=1", "-l mem=1gb"), "pbs", "3: -l mem: PBS takes none of these beside select"),
        (pbs("-l select=1:ncpus=2+1:ncpus=4"), "slurm", "2: -l select: only PBS has this"),
        (pbs("-l place=pack"), "slurm", "2: -l place: PBS takes it only beside select"),
        (pbs("-W depend=afterok:1"), "slurm", "submit it with --after"),
        (pbs("-N a", body="pbsdsh hostname"), "slurm", "3: pbsdsh: only PBS can run"),
        (script("#BSUB", "-n 4"), "slurm", "2: #BSUB directives are not read"),
        (sbatch(*["-n 1"] * 1001), "slurm", "more directives than the limit of 1,000"),
        (sbatch("-J " + "a" * 20_000), "slurm", "longer than the limit of 16,384"),
        (sbatch(body="#" * 2**20), "slurm", "larger than the limit of 1 MiB"),
        (sbatch("-n 1").encode("utf-16"), "slurm", "save it as UTF-8"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_what_cannot_run_as_written_is_refused_by_line(text, backend, message):
    assert message in (said := refusal(text, backend))
    assert said.startswith("job.sh:")


@pytest.mark.parametrize(
    ("written", "directive", "own", "other"),
    [
        (sbatch, "--qos=high", "slurm", "pbs"),
        (sbatch, "--nice=5", "slurm", "pbs"),
        (pbs, "-p 5", "pbs", "slurm"),
        (pbs, "-l filesystems=home:eagle", "pbs", "slurm"),
        (grid_engine, "-p -5", None, "slurm"),
    ],
)
def test_what_bears_only_on_the_wait_is_left_out_elsewhere_with_a_warning(written, directive, own, other):
    plain = "-J a" if written is sbatch else "-N a"
    text = written(plain, directive)
    assert asked(text, other) == asked(written(plain), other)
    assert [each.line for each in report(text, other).warnings] == [3]
    assert "job.sh:3: " in refusal(text, other, strict=True)
    assert not own or directive in asked(text, own)


def test_a_resource_with_an_equivalent_is_asked_for_by_that(tmp_path):
    options = asked(pbs("-l naccesspolicy=singlejob,advres=course"), "slurm")
    assert {"--exclusive", "--reservation=course"} <= options
    assert "--tmp=2048M" in asked(pbs("-l jobfs=2gb"), "slurm")
    assert "-l wd=true" in asked(pbs("-l wd"), "pbs")
    (site := tmp_path / "site.toml").write_text('script_resources.rt_F = "whole-nodes"')
    assert {"--exclusive", "--nodes=2"} <= asked(grid_engine("-l rt_F=2"), "slurm", site=site)


def test_all_of_the_memory_goes_with_nodes_of_its_own_in_either_order():
    for text in (sbatch("--mem-per-cpu=0 --exclusive"), sbatch("--exclusive --mem-per-cpu=0")):
        assert asked(text, "pbs") == asked(sbatch("--exclusive"), "pbs")


def test_a_variable_that_is_missing_elsewhere_passes_where_it_does_no_harm():
    body = """echo "on $SLURM_CLUSTER_NAME"
        a ${SLURM_A:-1} $SLURM_B # $SLURM_C
        SLURM_D=1; a $SLURM_D $SLURM_E
        [ -z "$SLURM_F" ] || a $SLURM_F"""
    found = report(sbatch("--export=ALL,SLURM_B=1", body=body), "pbs", ignore=["SLURM_E"])
    assert (list(found.faults), [each.line for each in found.warnings]) == ([], [3])
    assert asked(sbatch("-n 1", body="a $SLURM_JOB_GPUS"), "slurm") == {"--ntasks=1"}


def test_the_call_fills_in_a_placeholder_and_passes_over_a_directive():
    text = sbatch("-A <project> -p [your queue] --qos=short", body="type sacct && sacct")
    options = asked(text, "pbs", account="p7", queue="q", ignore=["qos", "sacct"])
    assert options == {"-A p7", "-q q", ONE_CHUNK, "-l place=scatter"}


def test_a_throttle_is_refused_by_a_back_end_that_says_nothing_of_it(monkeypatch):
    assert asked(sbatch("-a 1-9%2"), "slurm", max_running=4) == {"--array=1-9%4"}
    monkeypatch.setattr(Local, "request", lambda *_: Request(directives=()))
    assert "this back end has no throttle" in refusal(sbatch("-a 1-9"), "local", max_running=4)


def test_the_call_outranks_a_directive_that_asks_for_no_limit():
    options = asked(sbatch("--mem=0 --time=UNLIMITED"), "slurm", memory="1G", wall_time=60)
    assert options == {"--mem=1024M", "--time=0-00:01:00"}


@pytest.mark.parametrize(
    "saved", [TRAIN.replace("\n", "\r\n").encode(), TRAIN.encode("utf-8-sig"), TRAIN.replace("\n", "\r")]
)
def test_a_script_from_another_editor_is_the_same_script(saved):
    assert list(loads(saved)) == list(loads(TRAIN))


def test_an_array_is_a_sweep_whose_braces_stay_text():
    sweep = loads(sbatch("-a 3-7:2", body="echo {index} {a}"), ["{index}", "{{b}}"])
    assert isinstance(sweep, Sweep)
    assert [sweep.parameters(at)["index"] for at in range(3)] == ["3", "5", "7"]
    last = pickle.loads(pickle.dumps(sweep))[2].application
    assert last.arguments == ("{index}", "{{b}}")
    assert "echo {index} {a}" in last.script.text


@pytest.mark.parametrize("body", [b"echo ']]>' '<&'", b"echo \x1b[1m M\xfcller"])
def test_any_script_survives_a_document(body):
    job = loads(sbatch("-n 2 --mail-type=END -b 2030-06-01T18:00", body="").encode() + body)
    assert loads(dumps(job)) == job
    assert job.resources.start_time == datetime(2030, 6, 1, 18).astimezone()


def test_an_executable_with_directives_is_refused(tmp_path):
    (path := tmp_path / "job.sh").write_text(sbatch("-n 4"))
    job = loads(sbatch())
    job = replace(job, application=replace(job.application, script=None, executable=str(path)))
    with pytest.raises(Refused, match=r"in its line 2, would be dropped; submit it as one"):
        Client("slurm").script(job)


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ('a="$(squeue -h | wc)"\nif true; then X=1 /usr/bin/sacct; fi', [1, 2]),
        ('echo srun \'x\nsrun\' "; srun" # ; srun\nset X = "srun -n 2"', []),
        ("cat <<'E' >x\nsbatch y\nE\n`sinfo`", [4]),
        ("a && \\\n srun b; echo ${#x} $# | time srun c", [2, 2]),
    ],
)
def test_only_a_word_that_is_run_is_a_call(body, lines):
    assert [call.line for call in scheduler_calls(body, "slurm")] == lines


_NAMES = """-N -n -t -l -J -a -o -x -w -m -v -pe -W -b -q --mem --gres --signal --export --array -r -j -k -G
select= nodes= h_rt= mem= ncpus= place= now gpu smp B:USR1
= : , % + - [ ] ' " \\ # @ $ { } 0 1 2 10 999999999 G kb"""
_PIECES = st.sampled_from([*_NAMES.split(), " "])
DIRECTIVES = st.lists(st.lists(_PIECES | st.text(max_size=2), max_size=8).map("".join), max_size=3)


@settings(max_examples=150)
@given(st.sampled_from(["#SBATCH", "#PBS", "#$"]), DIRECTIVES, st.sampled_from(["slurm", "pbs"]))
def test_any_directive_is_read_or_refused_by_line(marker, directives, target):
    try:
        job = read(script(marker, *directives), "job.sh", strict=False, ignore=())
        faults = job._source.reread(target, Site(), Overrides())._source.faults
    except Refused as refused:
        faults = refused.faults
    assert all(fault.file == "job.sh" and fault.line for fault in faults)
