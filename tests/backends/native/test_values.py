"""Directives as values, and Slurm's errors by their kind."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsdl_lrms import OutcomeUnknown, Refused, TryLater, Unreachable
from jsdl_lrms.backends.base import Directive
from jsdl_lrms.backends.postponed import TooManyJobs
from jsdl_lrms.backends.slurm import sbatch
from jsdl_lrms.backends.slurm.native import fields
from jsdl_lrms.backends.slurm.native.base import submission_error
from jsdl_lrms.backends.slurm.native.values import Uncarried, render

from ...support import PROJECT


@given(st.none() | st.text(st.characters(exclude_characters="\n")))
def test_a_line_is_read_as_it_was_written(value):
    directive = Directive("--comment", value)

    script = f"#!/bin/bash\n# a remark\n{sbatch.directive_line(directive)}\n\ntrue\n#SBATCH --hold\n"

    assert sbatch.read_directives(script) == [directive]


@pytest.mark.parametrize(
    ("text", "minutes"),
    [("5", 5), ("5:01", 6), ("1:02:00", 62), ("1-2", 1560), ("1-2:03", 1563), ("0-00:00:04", 1)],
)
def test_a_time_is_read_as_sbatch_reads_it(text, minutes):
    assert render([Directive("--time", text)], fields.REST_38) == {"time_limit": minutes}


@pytest.mark.parametrize(
    ("option", "value"),
    [("--time", "0"), ("--mem", "0"), ("--mem", "5K"), ("--cpus-per-task", "65536"), ("--hold", "no")],
)
def test_a_value_that_would_change_its_meaning_is_not_carried(option, value):
    with pytest.raises(Uncarried, match=option):
        render([Directive(option, value)], fields.REST_40)


@pytest.mark.parametrize(
    ("number", "said", "kind"),
    [
        (2000, "Invalid partition name specified", Refused),
        (2050, "Job violates accounting/QOS policy; QOSMaxSubmitJobPerUserLimit", TooManyJobs),
        (11, "Resource temporarily unavailable", TryLater),
        (1800, "Unable to contact slurm controller (connect failure)", Unreachable),
        (1802, "Unable to contact slurm controller (receive failure)", OutcomeUnknown),
        (1007, "Protocol authentication error", OutcomeUnknown),
        (2027, "Slurm backup controller in standby mode", Unreachable),
        (5004, "Socket timed out on send/recv operation", OutcomeUnknown),
        (-1, "Unspecified error", OutcomeUnknown),
    ],
)
def test_only_a_verdict_proves_that_nothing_was_queued(number, said, kind):
    assert type(submission_error([number], said)) is kind


def test_each_interface_carries_the_options_that_the_manual_lists():
    listed = re.search(r"`(--account [^`]*)`", (PROJECT / "docs/guides/native.md").read_text())[1]

    options = {word.partition("=")[0] for word in listed.split()}

    assert options <= fields.REST_38.keys() & fields.REST_40.keys() & fields.PYSLURM.keys()
