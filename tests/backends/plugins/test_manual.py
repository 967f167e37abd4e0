"""The manual names all that a back end can declare and supply."""

import re
from dataclasses import fields

from docgen import api
from jsdl_lrms.plugin_api import Backend, Capabilities

from ...support import PROJECT

MANUAL = (PROJECT / "docs/contributing/backends.md").read_text()


def test_every_capability_and_class_attribute_is_named():
    names = [*(each.name for each in fields(Capabilities)), *Backend.__annotations__]
    assert [name for name in names if f"- `{name}`: " not in api.plugins()] == []


def test_every_function_that_the_run_time_asks_of_a_back_end_is_named():
    def defined(*files):
        return {name for file in files for name in re.findall(r"(?m)^(\w+)\(\)", file.read_text())}

    runtime = list((PROJECT / "templates/runtime").rglob("*.sh"))
    called = set(re.findall(r"\w+", "".join(file.read_text() for file in runtime)))
    of_back_ends = {*(PROJECT / "templates").glob("*/*.sh")} - {*runtime}
    names = called & defined(*of_back_ends)

    assert {"jsdl_identify", "jsdl_fate"} <= names
    assert [name for name in names if not re.search(rf"`{name}\b", MANUAL)] == []
