"""A document's text reaches the program unchanged, and is never run, through a real bash."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jsdl_lrms import Application, Client, FileSystem, InFileSystem, Job, Refused, Resources

from .support import TRAPS

CHARACTERS = st.characters(min_codepoint=32, exclude_categories=["Cs", "Cn"])
texts = st.lists(st.sampled_from(TRAPS) | st.text(CHARACTERS, max_size=3), max_size=4).map("".join)
file_names = texts.map(lambda text: text.replace("/", "").strip()).filter(
    lambda name: name not in ("", ".", "..", "ran")
)
REPORTER = '#!/bin/bash\nprintf \'%s\\0\' "$PWD" "$VALUE" "$(cat)" "$@"\n'
CLIENT = Client("slurm")


def run(job, folder):
    script = CLIENT.script(job)
    environment = {"PATH": os.defpath, "SLURM_JOB_NUM_NODES": "1", "LANG": "C.UTF-8"}
    done = subprocess.run(
        ["bash", "-c", script], cwd=folder, env=environment, capture_output=True, check=False
    )
    assert not list(folder.rglob("ran"))
    assert all(line.isprintable() for line in script.split("\n"))
    return done


@settings(max_examples=120)
@given(st.lists(texts, max_size=4), texts, texts, st.lists(file_names, min_size=5, max_size=5, unique=True))
@pytest.mark.slow
def test_arguments_variables_names_and_paths_arrive_as_written(arguments, value, name, names):
    directory, program, stdin, stdout, stderr = names
    application = Application(
        executable=program,
        arguments=arguments,
        environment={"VALUE": value},
        working_directory=directory,
        input=stdin,
        output=stdout,
        error=stderr,
    )
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary, directory)
        work.mkdir()
        (work / stdin).write_text("input")
        (work / program).write_text(REPORTER)
        (work / program).chmod(0o755)

        done = run(Job(name=name, application=application), Path(temporary))

        assert (done.returncode, (work / stderr).read_text()) == (0, "")
        assert (work / stdout).read_bytes().decode().split("\0")[:-1] == [
            str(work),
            value,
            "input",
            *arguments,
        ]


@settings(max_examples=60)
@given(file_names, st.sampled_from(["executable", "working_directory", "input", "wrapper", "mount"]))
def test_the_message_about_a_missing_file_runs_none_of_its_name(name, where):
    name, settings = f"no {name}", {"executable": "true"}
    if where in ("wrapper", "mount"):
        mount = FileSystem(name="DATA", mount_point="/no/" + "".join(filter(str.isprintable, name)))
        resources = Resources(wrapper=[name]) if where == "wrapper" else Resources(file_systems=[mount])
    else:
        resources, settings = Resources(), settings | {where: name}
    with tempfile.TemporaryDirectory() as temporary:
        done = run(Job(application=Application(**settings), resources=resources), Path(temporary))
    assert (done.returncode, b"jsdl: " in done.stderr) == (78, True)


@given(texts, texts, texts)
def test_no_text_adds_a_directive(name, project, queue):
    job = Job(
        name=name,
        projects=[f"p{project}"],
        application=Application(executable="a", arguments=[name]),
        resources=Resources(queue=f"q{queue}"),
    )
    try:
        lines = CLIENT.script(job).split("\n")
    except Refused as refused:
        options = [fault.element for fault in refused.faults]
        assert set(options) <= {"JobProject", "Queue"}
        assert not f"{project.rstrip()}{queue.rstrip()}".isprintable()
    else:
        options = [line.split()[1].partition("=")[0] for line in lines if line.lstrip().startswith("#SBATCH")]
        assert options == [
            "--job-name",
            "--nodes",
            "--ntasks",
            "--ntasks-per-node",
            "--cpus-per-task",
            "--threads-per-core",
            "--partition",
            "--account",
            "--no-requeue",
        ]


def test_every_variable_of_bashs_own_is_either_refused_or_set_as_text(tmp_path):
    names = subprocess.run(
        ["bash", "-c", "compgen -v"], env={}, capture_output=True, text=True, check=True
    ).stdout
    accepted = []
    for name in [
        *names.split(),
        "BASH_ENV",
        "ENV",
        "EPOCHS",
        "CDPATH",
        "TMOUT",
        "LC_ALL",
        "status",
        "left",
        "seconds",
        "HISTSIZE",
    ]:
        job = Job(
            application=Application(
                executable="/usr/bin/printenv", arguments=[name], environment={name: "a[$(touch ran)]"}
            )
        )
        if not CLIENT.explain(job).faults:
            accepted.append(name)
            assert run(job, tmp_path).stdout == b"a[$(touch ran)]\n", name
    assert {"PATH", "SHELL", "ENV", "EPOCHS", "status"} <= set(accepted)


@pytest.mark.parametrize(
    "name",
    ["A-B", "a.b", "\u00e9", "UID", "RANDOM", "JSDL_THREADS", "JSDL_RANK", "jsdl_folder", "SLURM_NTASKS"],
)
def test_a_variable_that_cannot_be_plain_text_is_refused(name):
    (fault,) = CLIENT.explain(Job(application=Application(executable="a", environment={name: "1"}))).faults
    assert (fault.element, name in fault.cause) == ("Environment", True)


@pytest.mark.parametrize(
    "streams", [{"output": "/dev/tcp/localhost/1"}, {"input": "data", "output": "./data"}, {"error": "./a"}]
)
def test_a_stream_that_is_no_file_or_would_empty_one_is_refused(streams):
    (fault,) = CLIENT.explain(Job(application=Application(executable="./a", **streams))).faults
    assert fault.element in ("Output", "Error")


@pytest.mark.parametrize("victim", ["data", "program"])
def test_an_output_that_turns_out_to_be_the_input_or_the_program_empties_nothing(victim, tmp_path):
    for name in ("data", "program"):
        (tmp_path / name).write_text("#!/bin/sh\n")
        (tmp_path / name).chmod(0o755)
    job = Job(application=Application(executable="program", input="data", output=str(tmp_path / victim)))
    assert run(job, tmp_path).returncode == 78
    assert (tmp_path / victim).read_text() == "#!/bin/sh\n"


def test_file_system_references_are_paths_under_the_mount_point(tmp_path):
    (tmp_path / "a b").mkdir()
    application = Application(
        executable=InFileSystem("ROOT", "bin/echo"),
        arguments=[InFileSystem("DATA", "$x"), InFileSystem("TMP")],
        output=InFileSystem("DATA", "new/out"),
    )
    resources = Resources(
        file_systems=[FileSystem(name="DATA", mount_point=str(tmp_path / "a b"), disk_space=1)]
    )
    assert run(Job(application=application, resources=resources), tmp_path).returncode == 0
    assert (tmp_path / "a b/new/out").read_text() == f"{tmp_path}/a b/$x /tmp\n"


def test_a_file_system_without_the_space_stops_the_job(tmp_path):
    resources = Resources(file_systems=[FileSystem(name="TMP", disk_space=2**60)])
    done = run(Job(application=Application(executable="true"), resources=resources), tmp_path)
    assert (done.returncode, b"bytes free" in done.stderr) == (78, True)
