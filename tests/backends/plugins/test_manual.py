"""The manual names all that a back end can declare and supply."""

import re
from dataclasses import fields

from jsdl_lrms.plugin_api import Backend, Capabilities

from ...support import PROJECT

MANUAL = (PROJECT / "docs/contributing/backends.md").read_text()


def test_every_capability_and_class_attribute_is_named():
    names = [*(each.name for each in fields(Capabilities)), *Backend.__annotations__]
    assert [name for name in names if f"`{name}`" not in MANUAL] == []


def test_every_template_that_the_shared_parts_ask_for_is_named():
    folders = [PROJECT / "jsdl_lrms/templates" / name for name in ("job", "flow", "launchers", "sweep")]
    text = "".join(path.read_text() for folder in folders for path in folder.rglob("*.j2"))
    names = set(re.findall(r'"scheduler/([^"]+)"', text))

    assert "header.sh.j2" in names
    assert [name for name in names if f"`{name}`" not in MANUAL] == []
