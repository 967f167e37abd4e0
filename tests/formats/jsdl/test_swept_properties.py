from random import Random

import pytest

from jsdl_lrms import Client, Refused, loads

from ...support import document, posix
from .mutations import broken


def _assignment(match, function):
    binding = '<s:NamespaceBinding ns="http://schemas.ggf.org/jsdl/2005/11/jsdl-posix" prefix="p"/>'
    node = f"<s:DocumentNode>{binding}<s:Match>{match}</s:Match></s:DocumentNode>"
    return f"<s:Assignment>{node}{function}</s:Assignment>"


_SWEEP = "http://schemas.ogf.org/jsdl/2009/03/sweep"
_VALUES = _assignment("//p:Argument[1]", "<f:Values><f:Value>a</f:Value><f:Value>b</f:Value></f:Values>")
_LOOP = _assignment(
    "substring(//p:Output, 4, 1)",
    '<f:LoopInteger start="1" end="3"><f:Exception>2</f:Exception></f:LoopInteger>',
)
SWEPT = document(posix("<posix:Argument>x</posix:Argument><posix:Output>outN</posix:Output>")).replace(
    "</JobDefinition>",
    f'<s:Sweep xmlns:s="{_SWEEP}" xmlns:f="{_SWEEP}/functions">{_VALUES}<s:Sweep>{_LOOP}</s:Sweep></s:Sweep>'
    "</JobDefinition>",
)


@pytest.fixture
def faults_of(monkeypatch):
    monkeypatch.setenv("PATH", "")
    client = Client("slurm")

    def faults(xml):
        try:
            assert client.script(loads(xml)).startswith("#!/bin/bash\n")
        except Refused as refused:
            return refused.faults
        return ()

    return faults


def test_a_mutated_sweep_is_planned_or_refused_with_a_line(faults_of):
    assert not faults_of(SWEPT)
    outcomes = [faults_of(broken(SWEPT, Random(seed))) for seed in range(300)]
    assert 10 < outcomes.count(()) < 290
    assert all(fault.line and fault.cause for faults in outcomes for fault in faults)
