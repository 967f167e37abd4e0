"""What a job leaves in its folder."""

import os
import subprocess
from dataclasses import replace

import pytest

from jsdl_lrms import Client, DataStaging, Resources, Spmd, Sweep
from jsdl_lrms.backends.local.backend import Local
from jsdl_lrms.compile.compiler import Compiler
from jsdl_lrms.model.overrides import Overrides
from jsdl_lrms.model.site import Site
from jsdl_lrms.model.tracking import SubmitParams
from jsdl_lrms.tracking.job_files import read_job_files
from jsdl_lrms.transports.local import LocalTransport

from ..requirements import require
from ..support import shell_job


def script_of(job, folder, directory):
    compiler = Compiler(Local(Site(grace=1), LocalTransport()))
    plan = compiler.plan(job, Overrides(), strict=False, offline=True).accepted()
    return compiler.script(
        plan, SubmitParams(tag="t", folder=str(folder), directory=str(directory), job_folders=str(directory))
    )


def files_in(folder):
    return read_job_files(LocalTransport(), [str(folder)])[0]


@pytest.mark.parametrize(
    ("code", "more", "reason"),
    [
        ("true", {}, ""),
        ("kill -SEGV $$", {}, "signal"),
        ("kill -ALRM $PPID; sleep 600", {"resources": Resources(wall_time=3000)}, "time-limit"),
        ("true", {"data_staging": [DataStaging(file_name="absent", target="file:///absent")]}, "stage-out"),
    ],
)
def test_a_disk_that_fills_while_the_job_runs_still_takes_its_ending(code, more, reason, tmp_path):
    require("unshare")
    private = ["unshare", "--mount", *["--map-root-user"] * (os.getuid() != 0)]
    if subprocess.run([*private, "mount", "-t", "tmpfs", "none", tmp_path], capture_output=True).returncode:
        pytest.skip("needs mount namespaces")
    (disk := tmp_path / "disk").mkdir()
    job = replace(shell_job(f"cat /dev/zero >{disk}/filler; {code}"), **more)
    (tmp_path / "job.sh").write_text(script_of(job, disk, tmp_path))
    steps = "mount -t tmpfs -o size=256k none disk && cp job.sh disk; bash job.sh 7; cp disk/claim ."
    steps += "; ! echo more >disk/more"

    subprocess.run([*private, "sh", "-c", steps], cwd=tmp_path, check=True, capture_output=True, timeout=120)

    assert files_in(tmp_path).record["reason"] == reason


def test_half_a_line_is_no_record(tmp_path):
    (tmp_path / "claim").write_text("format=2\njob=7\nsize\tnodes=1\nrecord\texit_code=0\treason=")
    files = files_in(tmp_path)
    assert (files.claim["job"], files.size, files.record) == ("7", {"nodes": "1"}, {})


def test_a_later_attempt_appends_its_output_and_does_not_append_its_input_again(tmp_path):
    (folder := tmp_path / "job").mkdir()
    (tmp_path / "out").write_text("of another job\n")
    (tmp_path / "piece").write_text("piece\n")
    staging = DataStaging(file_name="in", creation_flag="append", source=f"{tmp_path}/piece")
    job = replace(shell_job("cat in", Resources(rerunnable=True), output="out"), data_staging=[staging])
    (folder / "job.sh").write_text(script_of(job, folder, tmp_path))

    for _ in range(2):
        subprocess.run(["bash", folder / "job.sh", "7"], check=True, capture_output=True, timeout=120)

    assert [(tmp_path / name).read_text() for name in ("in", "out")] == ["piece\n", "piece\n" * 2]


@pytest.mark.parametrize(("files", "code"), [(["job.sh", "claim"], 75), ([], 73)])
def test_a_copy_that_is_barred_touches_nothing(files, code, tmp_path):
    (folder := tmp_path / "job").mkdir()
    for name in files:
        (folder / name).touch()
    script = script_of(shell_job(": >ran", Resources(rerunnable=True), output="out"), folder, folder)

    assert subprocess.run(["bash", "-c", script, "-", "7"], capture_output=True).returncode == code
    assert {path.name: path.read_text() for path in folder.iterdir()} == dict.fromkeys(files, "")


def test_an_ended_job_leaves_few_files(sandbox, tmp_path, home, monkeypatch):
    for name, value in sandbox.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(home)
    talks = "echo out; echo error >&2"

    def left_by(job):
        store = tmp_path / f"store-{len(list(tmp_path.glob('store-*')))}"
        with Client("slurm", home=store) as client:
            client.submit(job).wait(timeout=240)
        return len([*store.glob("jobs/**/*"), *store.glob("submissions/**/*")])

    assert left_by(shell_job("true")) <= 4
    assert left_by(shell_job(talks)) <= 6
    assert left_by(shell_job("echo out; exit 3")) <= 6
    assert (
        left_by(shell_job("echo out", spmd=Spmd(variation="other", processes=3, processes_per_host=2))) <= 6
    )
    assert left_by(Sweep(shell_job(talks), range(4))) - left_by(Sweep(shell_job(talks), range(2))) <= 2 * 4
