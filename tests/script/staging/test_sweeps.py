"""The members of a sweep each stage their own files."""

from pathlib import Path

import pytest

from jsdl_lrms import Application, DataStaging, Job, Sweep, loads

from ...compile.sweeps.support import assign, sweep, swept, values
from ...support import document, posix
from .servers import LOGIN
from .support import contents, fill


def test_swept_uris_with_one_login(web, far, client_with):
    names = ["1", "a b", "$(x)"]
    fill(far, {f"private/{name}": name for name in names})
    private = web.url.replace("//", f"//{LOGIN}@") + "/private"
    ends = f"<Source><URI>{private}/X</URI></Source><Target><URI>{private}/back/X</URI></Target>"
    staging = f"<DataStaging><FileName>f</FileName><CreationFlag>overwrite</CreationFlag>{ends}</DataStaging>"
    places = (
        f"substring(//Source/URI, {len(private) + 2})",
        f"substring(//Target/URI, {len(private) + 7})",
    )
    xml = swept(document(posix(executable="true"), rest=staging), sweep(assign(values(*names), *places)))
    statuses = client_with().submit(loads(xml)).wait(timeout=120)
    assert [status.state for status in statuses] == ["finished"] * 3
    assert contents(far / "private/back") == {name: name for name in names}


def test_directories_that_are_merged_into_one_target_replace_no_file(far, client_with):
    code = "mkdir $0; echo $0 >$0/result; echo $0 >file-$0; pwd -P"
    arguments = "".join(f"<posix:Argument>{each}</posix:Argument>" for each in ("-c", code, "X"))
    rest = "<CreationFlag>overwrite</CreationFlag><DeleteOnTermination>true</DeleteOnTermination>"
    rest += f"<Target><URI>{far.as_uri()}/</URI></Target>"
    staging = "".join(
        f"<DataStaging><FileName>{name}</FileName>{rest}</DataStaging>" for name in ("X", "file-X")
    )
    places = ("//Argument[3]", "//DataStaging[1]/FileName", "substring(//DataStaging[2]/FileName, 6)")
    xml = swept(document(posix(arguments, "sh"), rest=staging), sweep(assign(values("a", "b"), *places)))
    client = client_with()

    statuses = client.submit(loads(xml)).wait(timeout=120)

    reasons = {name: status.reason for name, status in zip("ab", statuses, strict=True)}
    assert reasons.pop(winner := (far / "result").read_text().strip()) is None
    assert list(reasons.values()) == ["stage-out"]
    folder = Path(b"".join(client.logs(statuses[0].id)).decode().strip())
    (loser,) = reasons
    assert ((folder / loser / "result").read_text(), (folder / winner).exists()) == (f"{loser}\n", False)
    assert ((far / "file-a").read_text(), (folder / "file-a").exists()) == ("a\n", False)


def test_directories_with_files_of_their_own_are_merged_into_one_target(far, client_with):
    program = Application(executable="sh", arguments=["-c", "mkdir d$0; echo $0 >d$0/$0", "{index}"])
    sent = DataStaging(file_name="d{index}", target=f"{far.as_uri()}/")
    statuses = (
        client_with().submit(Sweep(Job(application=program, data_staging=[sent]), range(2))).wait(timeout=120)
    )
    assert [status.state for status in statuses] == ["finished"] * 2
    assert contents(far) == {"0": "0\n", "1": "1\n"}


@pytest.mark.parametrize(
    ("flag", "seen"), [("overwrite", b"new"), ("dontOverwrite", b"old"), ("append", b"oldnew")]
)
def test_a_member_in_a_subfolder_finds_what_a_job_alone_would(flag, seen, tmp_path, client_with):
    (work := tmp_path / "members").mkdir()
    (work / "f").write_text("old")
    program = Application(executable="sh", arguments=["-c", "cat f", "{index}"], working_directory=str(work))
    staged = DataStaging(file_name="f", source=b"new", creation_flag=flag)
    client = client_with()
    statuses = client.submit(Sweep(Job(application=program, data_staging=[staged]), range(2))).wait(
        timeout=120
    )
    assert [b"".join(client.logs(status.id)) for status in statuses] == [seen] * 2
    assert (work / "f").read_text() == "old"
