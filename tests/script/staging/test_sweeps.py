"""The members of a sweep each stage their own files."""

from pathlib import Path

from jsdl_lrms import loads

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


def test_directories_that_are_merged_into_one_target_are_not_deleted(far, client_with):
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

    assert [status.state for status in statuses] == ["finished"] * 2
    folder = Path(b"".join(client.logs(statuses[0].id)).decode().strip())
    assert [(folder / name / "result").read_text() for name in "ab"] == ["a\n", "b\n"]
    assert ((far / "file-a").read_text(), (folder / "file-a").exists()) == ("a\n", False)
