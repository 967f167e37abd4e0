"""The members of a sweep each stage their own files."""

from jsdl_lrms import loads

from ..support import document, posix
from ..sweeps.support import assign, sweep, swept, values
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
