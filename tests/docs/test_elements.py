"""The table of elements leaves none out."""

from docgen.elements import EXAMPLES, meanings
from jsdl_lrms import Client

from ..formats.jsdl.support import LAUNCHES, launched


def test_the_table_has_every_element_that_the_model_has():
    report = Client("slurm").explain(launched(LAUNCHES[1]))
    assert {entry.element for entry in report.entries} == meanings().keys() == EXAMPLES.keys()
