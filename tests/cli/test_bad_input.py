"""Bad input gets FILE:LINE: cause and exit 2, and submits nothing."""

import re

import pytest

from ..support import document, exact, posix, spmd_xml

BAD = {
    "malformed": (document(posix()).replace("</Resources>", "</Resource>"), [4]),
    "not JSDL": ("<html/>", [1]),
    "no executable": (document("<posix:POSIXApplication/>"), [3]),
    "NaN": (document(posix(), exact("TotalCPUCount", "NaN")), [4]),
    "fraction": (document(posix(), exact("TotalCPUCount", "2.5")), [4]),
    "contradiction": (
        document(
            spmd_xml(
                "<spmd:NumberOfProcesses>4</spmd:NumberOfProcesses><spmd:ProcessesPerHost>2</spmd:ProcessesPerHost>"
            ),
            exact("TotalResourceCount", 3),
        ),
        [3, 3, 4],
    ),
    "foreign user": (document(posix("<posix:UserName>someone-else</posix:UserName>")), [3]),
    "foreign group": (document(posix("<posix:GroupName>some-others</posix:GroupName>")), [3]),
    "variable": (document(posix('<posix:Environment name="a-b">1</posix:Environment>')), [3]),
    "the reader's and the planner's faults together": (
        document(
            posix("<posix:UserName>x</posix:UserName>"),
            exact("TotalCPUCount", "NaN"),
            rest='<t:Deadline xmlns:t="urn:any">5</t:Deadline>',
        ),
        [3, 4, 5],
    ),
}


def test_each_bad_document_is_refused_with_its_lines_and_not_even_a_good_one_is_submitted(user):
    before = user.run("squeue", "--states=all", "--noheader", "--format=%i").stdout
    files = [user.write(f"{name}.jsdl", xml).name for name, (xml, _) in BAD.items()]

    done = user.run(
        "jsdl-submit", user.save(document(posix(executable="true"))), *files, "absent.jsdl", expect=2
    )

    *faults, absent = done.stderr.splitlines()
    places = [re.match(r"(.+)\.jsdl:(\d+): \S", line).groups() for line in faults]
    assert places == [(name, str(line)) for name, (_, lines) in BAD.items() for line in lines]
    assert absent == "absent.jsdl: cannot be read: No such file or directory"
    assert done.stdout == ""
    assert set(user.run("squeue", "--states=all", "--noheader", "--format=%i").stdout.split()) <= set(
        before.split()
    )
    assert not (user.home / "store").exists()


@pytest.mark.parametrize(
    ("argv", "said"),
    [
        (["status", "nosuchjob"], "there is no job nosuchjob"),
        (["logs", "../../etc"], "there is no job"),
        (["submit", "-"], "--backend"),
        (["submit", "--backend", "slrum", "-"], "slurm"),
        (["submit", "--backend", "slurm", "--walltime", "1:30", "-"], "not a clear time"),
        (["submit", "--backend", "slurm", "--walltime", "0", "-"], "wall time"),
        (["submit", "--backend", "slurm", "--queue", "a\nb", "-"], "cannot be the name"),
        (["new", "--memory", "4", "--", "a"], "with a unit"),
        (["new", "--nodes", "8-2", "--", "a"], "backwards"),
        (["new", "--nodes", "0", "--", "a"], "at least 1"),
        (["new", "--env", "A", "--", "a"], "NAME=VALUE"),
    ],
)
def test_a_bad_call_is_refused(laptop, argv, said):
    done = laptop.jsdl(*argv, stdin=document(posix()), expect=2)
    assert (said in done.stderr, "Traceback" in done.stderr, done.stdout) == (True, False, "")


def test_a_scheduler_that_is_not_installed_is_exit_3(laptop):
    assert (
        "cannot run sbatch"
        in laptop.jsdl("submit", "--backend", "slurm", "-", stdin=document(posix()), expect=3).stderr
    )
    assert laptop.jsdl("list").stdout == ""


def test_a_documents_text_cannot_drive_the_terminal(laptop):
    xml = document(
        posix("<posix:Argument>\u009b2J\u202e&#13;</posix:Argument>"), exact("TotalCPUCount", "\u009b")
    )
    done = laptop.jsdl("explain", "--backend", "slurm", "-", stdin=xml, expect=2)
    assert "\\x9b2J" in done.stdout
    assert all(line.isprintable() for line in (done.stdout + done.stderr).split("\n"))
