"""What each process gets, however it is started."""

import pytest

from jsdl_lrms import Limits, Resources

from ...support import OUTRUNS_THE_SIGNAL, until
from .support import PROFILES, lines, run, site, spmd

EVERY_WAY = pytest.mark.parametrize(
    ("variation", "path"), [("other", "srun"), ("other", "own"), ("OpenMPI", "own"), ("MPICH", "own")]
)
ARGUMENTS = [":", "-n", "--mca", "", "two\nlines", "+", 'it\'s $HOME * \\ "é"', ""]
VALUE = "a  b\n'c' $d;é="
REPORT = r"""#!/bin/bash
printf '%s\0' "$SLURMD_NODENAME" "$PWD" "$status" "${EMPTY-unset}" "$PATH" "$(ulimit -n)" \
    "$OMP_NUM_THREADS" "$(/usr/bin/wc -c)" "$@" >"got.$JSDL_RANK"
"""


@EVERY_WAY
def test_every_process_gets_what_the_document_says(user, variation, path):
    folder = user.home / "it's here"
    user.run("mkdir", folder)
    job = spmd(
        variation,
        user.write("report", REPORT, 0o755),
        *ARGUMENTS,
        threads=2,
        working_directory=str(folder),
        input=str(user.write("input", "x" * 500_000)),
        environment={"status": VALUE, "EMPTY": "", "PATH": "/nowhere:/usr/bin"},
        limits=Limits(open_descriptors=123),
    )

    assert lines(run(user, job, path)) == []

    for rank, (node, read) in enumerate([("n1", "500000"), ("n1", "0"), ("n2", "0")]):
        expected = [node, str(folder), VALUE, "", "/nowhere:/usr/bin", "123", "2", read, *ARGUMENTS]
        assert (folder / f"got.{rank}").read_text().split("\0")[:-1] == expected


@EVERY_WAY
def test_the_first_failure_ends_the_job_with_its_code(user, variation, path):
    status = run(user, spmd(variation, "bash", "-c", "((JSDL_RANK != 2)) || exit 7; sleep 170"), path)

    assert (status["state"], status["reason"], status["exit_code"]) == ("failed", "exit-code", 7)


@pytest.mark.parametrize(("code", "waits"), [(0, True), (7, False)])
def test_a_failure_is_written_down_without_waiting_for_late_signals(user, code, waits):
    trace = user.write("trace", "set -x\n")
    traced = site(user, f'prologue = "export BASH_ENV={trace}"')

    status = user.outcome(spmd("other", "sh", "-c", f"exit {code}", processes=1), *traced)

    assert (status["exit_code"], "+ jsdl_await_signals\n" in status["stderr"]) == (code, waits)


@pytest.mark.parametrize(
    ("variation", "path", "option"),
    [
        ("other", "srun", "--task-prolog={home}/a prolog"),
        ("OpenMPI", "own", "--bind-to none -x 'GIVEN=a b'"),
        ("MPICH", "own", "-genv GIVEN 'a b'"),
    ],
)
def test_a_launcher_option_reaches_the_launcher(user, variation, path, option):
    user.write("a prolog", "#!/bin/sh\necho export GIVEN=a b\n", 0o755)
    resources = Resources(launcher_options=[option.format(home=user.home)])
    job = spmd(variation, "printenv", "GIVEN", resources=resources)

    assert lines(run(user, job, path)) == ["a b"] * 3


def test_a_signal_that_only_the_processes_saw_is_no_success(user):
    code = "trap 'exit 0' TERM; scancel --signal=TERM $SLURM_JOB_ID; sleep 170 & wait"

    status = run(user, spmd("other", "bash", "-c", code, processes=1))

    assert (status["state"], status["reason"]) == ("failed", "signal")


@pytest.mark.parametrize("path", PROFILES)
def test_nor_is_a_signal_that_a_process_obeys_before_its_parent_is_told(user, path):
    id = user.submit(
        spmd("other", "bash", "-c", OUTRUNS_THE_SIGNAL, processes=1), *site(user, PROFILES[path])
    )
    until((user.home / "ready").exists)

    user.run("scancel", "--signal=TERM", user.status(id)["native_id"])

    status = user.wait(id)
    assert (status["state"], status["reason"]) == ("failed", "signal")


@pytest.mark.parametrize(("code", "error"), [(0, "err"), (7, "out")])
def test_no_two_hosts_append_to_one_file_and_all_lines_arrive(user, code, error):
    """NFS would lose some."""
    line = "$SLURMD_NODENAME $JSDL_RANK $(readlink /proc/$$/fd/1 /proc/$$/fd/2 | xargs)"
    # They arrive while the copies still run.
    waits = "until [ -e said0 -a -e said1 -a -e said2 -a $(grep -c ^n out) = 3 ]; do sleep 0.05; done"
    says = f'echo "{line}"; echo e$JSDL_RANK >&2; touch said$JSDL_RANK; {waits}; exit {code}'

    status = run(user, spmd("other", "sh", "-c", says, output="out", error=error), "own")

    said = [each.split() for each in (user.home / "out").read_text().splitlines() if each[0] == "n"]
    files = {node: {file for each in said if each[0] == node for file in each[2:]} for node in ("n1", "n2")}
    assert (status["exit_code"], sorted(each[1] for each in said)) == (code, ["0", "1", "2"])
    assert files["n1"].isdisjoint(files["n2"])
    assert {"e0", "e1", "e2"} <= set((user.home / error).read_text().split())
    assert not list(user.home.glob("store/jobs/*/output-*"))
