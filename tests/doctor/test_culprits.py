"""The arithmetic behind the verdicts for nodes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsdl_lrms.doctor.culprits import verdicts
from jsdl_lrms.doctor.node_facts import NodeFacts, clock_errors, slow_nodes
from jsdl_lrms.plugin_api import Finding


def blamed(count, least, most, fails):
    """The nodes that fail, and the groups that were tried."""
    tried = []

    def attempt(groups):
        tried.extend(groups)
        return [Finding.failed("", "") if fails(set(map(int, group))) else Finding.ok("") for group in groups]

    found = verdicts([str(number) for number in range(count)], least, most, attempt)
    assert len(found) == count
    assert all(least <= len(set(group)) == len(group) <= most for group in tried)
    return {int(host) for host, finding in found.items() if finding.outcome == "failed"}, tried


@given(st.integers(3, 40), st.sampled_from([(1, 1), (2, 2), (2, 8), (2, 32)]), st.data())
def test_just_the_bad_nodes_are_blamed(count, sizes, data):
    bad = data.draw(st.sets(st.integers(0, count - 1), max_size=(count - 1) // 2))
    assert blamed(count, *sizes, bad.intersection)[0] == bad


@pytest.mark.parametrize(
    ("bad", "most_jobs"), [(range(0), 65), (range(0, 2000, 3), 4065), (range(2000), 2065)]
)
def test_the_cost_is_linear(bad, most_jobs):
    failed, tried = blamed(2000, 2, 32, set(bad).intersection)
    assert (failed, len(tried) <= most_jobs) == (set(bad), True)


def test_a_failure_that_only_a_large_job_shows_is_not_lost():
    assert blamed(4, 2, 32, lambda group: len(group) > 2)[0] == {0, 1, 2, 3}


def test_clocks_are_compared_across_groups():
    readings = [
        {"a": 100, "b": 100, "c": 101},
        {"c": 500, "d": 499, "e": 499},
        {"e": 900, "f": 960, "g": 960},
    ]
    assert {host: round(error) for host, error in clock_errors(readings).items() if abs(error) > 2} == {
        "f": 60,
        "g": 60,
    }


def test_a_node_is_slow_only_beside_its_like():
    times = {"a1": 100, "a2": 120, "a3": 480, "b1": 900, "b2": 950}
    facts = {host: NodeFacts(4, 0, None, host[0], time) for host, time in times.items()}
    assert slow_nodes(facts) == {"a3": 4}
