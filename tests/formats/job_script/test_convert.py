"""jsdl convert."""

import re
import subprocess

import pytest
from click.testing import CliRunner

from jsdl_lrms import Application, DataStaging, Job, Resources, Spmd, dumps
from jsdl_lrms.cli.convert import convert

from ...support import until
from .support import TRAIN, asked, grid_engine, pbs, sbatch

OLD = pbs(
    "-N old -l walltime=2:00:00",
    "-l nodes=2:ppn=2 -j oe -o old.log",
    body="cd $PBS_O_WORKDIR\necho ${PBS_JOBNAME} $(wc -l <$PBS_NODEFILE)",
)


def converted(text, to, expect=0):
    result = CliRunner().invoke(convert, ["--to", to, "-"], input=text, catch_exceptions=False)
    assert result.exit_code == expect, result.output
    return result.stderr if expect else result.stdout


def test_what_a_submission_would_leave_out_is_not_lost_from_a_file():
    assert ":2: --qos: no directive says this" in converted(sbatch("--qos=high"), "pbs", expect=2)
    assert "filesystems=home" in converted(pbs("-l filesystems=home"), "jsdl")


@pytest.mark.parametrize(
    ("chunk", "ncpus"),
    [
        ("ncpus=4:mpiprocs=4", 4),
        ("ncpus=4:mpiprocs=2", 4),
        ("ncpus=4:mpiprocs=2:ompthreads=2", 2),
        ("ncpus=3", 3),
    ],
)
def test_ncpus_keeps_the_value_that_pbs_gives_it(chunk, ncpus):
    text = converted(pbs(f"-l select=1:{chunk}", body="echo $NCPUS"), "slurm")
    given = {"HOME": "/", "SLURM_CPUS_PER_TASK": re.search(r"--cpus-per-task=(\d+)|$", text)[1] or "1"}
    assert subprocess.check_output(["/bin/bash", "-c", text], env=given, text=True) == f"{ncpus}\n"


def test_a_script_that_expects_its_own_tmpdir_makes_one_on_slurm(tmp_path):
    text = converted(grid_engine("-cwd", body="touch $TMPDIR/mine"), "slurm")
    subprocess.run(["/bin/bash", "-c", text], env={"TMPDIR": tmp_path}, check=True)
    assert len(list(tmp_path.glob("*/mine"))) == 1
    assert "mktemp" not in converted(pbs("-N a", body="export TMPDIR=/scratch\ncd $TMPDIR"), "slurm")


def test_a_script_for_slurm_becomes_one_that_a_person_would_write_for_pbs():
    assert converted(TRAIN, "pbs") == (
        "#!/bin/bash\n"
        "#PBS -N train\n"
        "#PBS -l select=2:ncpus=2:mpiprocs=2:ompthreads=1:mem=400mb:ngpus=1\n"
        "#PBS -l place=scatter\n"
        "#PBS -l walltime=00:10:00\n"
        "#PBS -m a\n"
        "#PBS -J 1-3%2\n"
        "#PBS -j oe\n"
        "#PBS -o /dev/null\n"
        "#PBS -V\n\n"
        'cd "$PBS_O_WORKDIR" || exit\n'
        'exec >"${PBS_JOBNAME}-${PBS_ARRAY_ID%%[*}_${PBS_ARRAY_INDEX}.out" 2>&1\n'
        "export SLURM_JOB_NUM_NODES=2\n\n"
        'echo "seed $PBS_ARRAY_INDEX on $SLURM_JOB_NUM_NODES nodes"\n'
        'mpiexec -n 4 -machinefile "$PBS_NODEFILE" sh -c \'echo "rank ${PMI_RANK:-${PMIX_RANK:-0}}"\'\n'
    )


def test_a_converted_script_runs_under_plain_sbatch(user):
    user.run("sbatch", "--wait", user.write("new.sh", converted(OLD, "slurm")))
    assert (user.home / "old.log").read_text() == "old 4\n"


def test_a_converted_script_runs_under_plain_qsub_on_pbs(pbs_user):
    text = sbatch("-J new -a 1-2 -o %x-%A_%a.out", body="srun echo $SLURM_ARRAY_TASK_ID $PWD")
    pbs_user.run("qsub", pbs_user.write("new.sh", converted(text, "pbs")))

    def logs():
        return [log.read_text() for log in sorted(pbs_user.home.glob("new-[0-9]*_[12].out"))]

    until(lambda: logs() == [f"{index} {pbs_user.home}\n" for index in (1, 2)])


@pytest.mark.usefixtures("nowhere")
@pytest.mark.parametrize(
    ("text", "own", "other"),
    [
        (TRAIN, "slurm", "jsdl"),
        (TRAIN.replace("-N 2", "-N 2 -c 1").replace("-per-cpu", ""), "slurm", "pbs"),
        (sbatch("-J a -n 8 -c 2 --mem-per-cpu=1G -t 90 -A p -p q --wckey=k --requeue"), "slurm", "pbs"),
        (
            sbatch("-J a -N 2-4 --hint=nomultithread -x n1 -G 4 -b 2040-01-02T03:04 --mail-user=a@b"),
            "slurm",
            "jsdl",
        ),
        (
            pbs("-N a -l select=2:ncpus=8:mpiprocs=4:ompthreads=2:mem=1gb:ngpus=1,place=scatter -P p -m be"),
            "pbs",
            "slurm",
        ),
        (pbs("-N a -l nodes=2:ppn=3,walltime=10:00 -J 1-9:2"), "pbs", "jsdl"),
    ],
)
def test_a_round_trip_keeps_the_request(text, own, other):
    assert asked(converted(converted(text, other), own), own) == asked(text, own)


def test_an_id_that_a_script_reckons_with_stays_a_number():
    text = converted(sbatch("-N 1", body="echo $((SLURM_JOBID % 10)) $SLURM_JOB_NAME"), "pbs")
    variables = {"PBS_JOBID": "1234.head", "PBS_JOBNAME": "n", "PBS_O_WORKDIR": "/"}
    assert subprocess.check_output(["/bin/bash", "-c", text], env=variables, text=True) == "4 n\n"


def test_a_round_trip_keeps_the_name_of_the_log():
    assert "#SBATCH --output=%x-%A_%a.out\n" in converted(converted(TRAIN, "pbs"), "slurm")


def test_a_document_becomes_a_script():
    program = Application(
        executable="./solve",
        arguments=["a b"],
        environment={"X": "$1"},
        output="100%.log",
        spmd=Spmd(variation="OpenMPI", processes=4, processes_per_host=2, threads=3),
    )
    job = Job(
        name="s",
        application=program,
        resources=Resources(wall_time=600, modules=["gcc"], memory_per_cpu="2G"),
    )
    assert converted(dumps(job), "slurm").splitlines() == [
        "#!/bin/bash",
        *(f"#SBATCH --{each}" for each in ("job-name=s", "nodes=2", "ntasks=4", "ntasks-per-node=2")),
        *(
            f"#SBATCH --{each}"
            for each in ("cpus-per-task=3", "mem-per-cpu=2G", "time=00:10:00", "output=100%%.log")
        ),
        *("", "module load gcc", "export X='$1'", "export OMP_NUM_THREADS=3", ""),
        "srun --mpi=pmix --ntasks=4 --cpus-per-task=3 ./solve 'a b'",
    ]


STAGED = Job(
    application=Application(executable="a"), data_staging=[DataStaging(file_name="f", source="https://x/f")]
)


@pytest.mark.parametrize(
    ("text", "to", "message"),
    [
        (sbatch("-N 1", "-L matlab"), "pbs", "<stdin>:3: -L: only Slurm has this"),
        (sbatch("-a 1,2,7"), "pbs", "<stdin>:2: -a: an array of PBS's is one range"),
        (sbatch("-t 9 --signal=B:USR1"), "pbs", "<stdin>:2: --signal: no directive sends this signal"),
        (
            sbatch("-N 1", body="echo $SLURM_TOPOLOGY_ADDR"),
            "pbs",
            "<stdin>:3: SLURM_TOPOLOGY_ADDR: PBS has no such",
        ),
        (sbatch("-N 1", first="#!/usr/bin/python3"), "pbs", "which /usr/bin/python3 cannot run"),
        (grid_engine("-l rmem=1G"), "jsdl", "<stdin>:2: -l rmem: only Grid Engine has this"),
        (dumps(STAGED), "slurm", "FileName: no directive says this"),
    ],
    ids=lambda value: value[-20:],
)
def test_what_the_other_file_cannot_say_is_refused_by_line(text, to, message):
    assert message in converted(text, to, expect=2)
