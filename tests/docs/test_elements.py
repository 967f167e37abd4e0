"""docs/reference/elements.md says what the code does."""

import re

import pytest

from jsdl_lrms import Client, Fate

from ..formats.jsdl.test_writer import LAUNCHES, launched
from ..support import PROJECT
from .examples import EXAMPLES, FOR_PBS

SHORT = {Fate.SCHEDULER: "scheduler", Fate.SCRIPT: "script", Fate.SITE: "site"}


def table():
    rows = re.findall(
        r"^\| (\w+) \|[^|]*\|[^|]*\| (.*?) \| (.*?) \|$",
        (PROJECT / "docs/reference/elements.md").read_text(),
        re.MULTILINE,
    )
    return {element: {"slurm": slurm, "pbs": pbs} for element, slurm, pbs in rows[1:]}


def cell(client, element, job):
    entry = next(entry for entry in client.explain(job).entries if entry.element == element)
    return " ".join([SHORT.get(entry.fate, entry.fate), *(f"`{option}`" for option in entry.options)])


@pytest.mark.parametrize("backend", ["slurm", "pbs"])
def test_the_table_gives_each_elements_fate_and_options(backend):
    client, examples = Client(backend), EXAMPLES | (FOR_PBS if backend == "pbs" else {})
    real = {element: cell(client, element, job) for element, job in examples.items()}
    assert {element: cells[backend] for element, cells in table().items()} == real


def test_the_table_has_every_element_that_the_model_has():
    assert {
        entry.element for entry in Client("slurm").explain(launched(LAUNCHES[1])).entries
    } == table().keys()
