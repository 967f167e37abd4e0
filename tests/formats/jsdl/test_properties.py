from random import Random

import pytest
from lxml import etree

from jsdl_lrms import Refused, loads

from .mutations import SAMPLES, broken, respelled
from .planning import compiler, planned

pytestmark = pytest.mark.slow

# These are reported through what they hold.
CONTAINERS = {
    *("JobDefinition", "JobDescription", "JobIdentification", "Application", "Resources", "CandidateHosts"),
    *("POSIXApplication", "SPMDApplication", "HPCProfileApplication", "ParallelApplication"),
    "CandidateTarget",
    *("DataStaging", "Source", "Target", "OperatingSystem", "OperatingSystemType", "CPUArchitecture"),
}
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))


def unaccounted(xml, report):
    """The elements that the report has no line for, nor for any element around them."""
    lines = {entry.line for entry in report.entries}
    return [
        element.tag
        for element in etree.fromstring(xml).iter("{*}*")
        if etree.QName(element).localname not in CONTAINERS
        and not lines & {each.sourceline for each in (element, *element.iterancestors())}
    ]


def is_accepted(xml):
    """Raises nothing, whatever the document."""
    try:
        outcome = planned(xml)
        text = compiler().script(outcome.accepted(), None)
    except Refused as refused:
        faults = refused.faults
    else:
        assert text.startswith("#!/bin/bash\n")
        assert not unaccounted(xml, outcome.report)
        return True
    assert faults
    assert all(fault.line and fault.cause and "jsdl cannot apply it" not in fault.cause for fault in faults)
    return False


@each_sample
def test_a_mutated_document_is_refused_with_a_line_or_wholly_accounted_for(sample):
    accepted = [is_accepted(broken(sample, Random(seed))) for seed in range(300)]
    assert 10 < sum(accepted) < 290


@each_sample
def test_equivalent_spellings_give_the_same_job(sample):
    expected = loads(sample, strict=True)
    for seed in range(50):
        assert loads(respelled(sample, Random(seed))) == expected, seed


@each_sample
def test_damaged_bytes_raise_nothing_but_a_refusal(sample):
    random, data = Random(0), sample.encode()
    places = random.sample(range(len(data)), 100)
    damaged = [data[:at] + random.randbytes(1) + data[at + random.randrange(9) :] for at in places]
    assert sum(map(is_accepted, damaged)) < len(damaged)
