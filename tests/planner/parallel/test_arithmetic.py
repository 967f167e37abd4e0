"""Whatever Slurm may grant under a request, the script's own arithmetic satisfies the document."""

import os
import re
from math import isqrt, prod

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from jsdl_lrms import Client, Level, Range, Refused

from ...script.support import shellcheck
from .grants import NODES, describe_cluster, grants, install_stand_ins, launch
from .support import level_job, spmd_job

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("ARITHMETIC_EXAMPLES", 120))
MAX_CHECKED_SCRIPTS = 15
GIVES_BACK = level_job(Level(parallelism=Range.between(2, 8), topology="power2"), individual_cpu_count=2)


def ranges(top):
    count = st.integers(1, top)
    return st.one_of(
        st.tuples(count, count).map(lambda ends: Range.between(*sorted(ends))),
        st.lists(count, min_size=1, max_size=3).map(lambda values: Range.exact(*values)),
        count.map(Range.at_most),
        st.integers(1, 3).map(Range.at_least),
    )


def levels(top):
    topologies = st.sampled_from(["unrestricted", "unrestricted", "power2", "square"])
    return st.builds(Level, parallelism=ranges(top), topology=topologies, malleable=st.booleans())


@st.composite
def jobs(draw):
    resources = {
        "total_resource_count": draw(st.none() | ranges(5)),
        "individual_cpu_count": draw(st.none() | ranges(8)),
        "total_cpu_count": draw(st.none() | ranges(24)),
        "exclusive_execution": draw(st.sampled_from([None, None, True])),
    }
    if draw(st.booleans()):
        return level_job(draw(levels(12)), *draw(st.lists(levels(4), max_size=2)), **resources)
    processes, threads = (draw(st.none() | st.integers(1, top) | st.just("actual")) for top in (10, 4))
    return spmd_job(processes, draw(st.none() | st.integers(1, 4)), threads, **resources)


def within(count, allowed):
    return allowed is None or any(count in part for part in allowed.intervals)


def suits(count, level):
    patterns = {"power2": count.bit_count() == 1, "square": isqrt(count) ** 2 == count}
    below = level.malleable and count <= max(part.high for part in level.parallelism.intervals)
    return patterns.get(level.topology, True) and (below or within(count, level.parallelism))


def check_allocation(resources, got, warnings):
    assert within(len(got.cpus), resources.total_resource_count)
    # Whole nodes come with all their CPUs.
    if not resources.exclusive_execution:
        assert all(within(cpus, resources.individual_cpu_count) for cpus in got.cpus)
        rounded_up = f"{sum(got.cpus)} CPUs, since Slurm cannot be asked for a smaller last host" in warnings
        assert rounded_up or within(sum(got.cpus), resources.total_cpu_count)


def check_spmd(spmd, resources, got):
    if spmd.processes_per_host:
        *full, last = got.processes
        assert set(full) <= {spmd.processes_per_host}
        assert 1 <= last <= spmd.processes_per_host
    if spmd.processes == "actual":
        assert resources.exclusive_execution or got.processes == got.cpus
        assert within(sum(got.processes), resources.total_cpu_count)
        assert all(within(count, resources.individual_cpu_count) for count in got.processes)
    else:
        assert spmd.processes in (None, sum(got.processes))
    if spmd.threads == "actual":
        assert resources.exclusive_execution or got.levels == [min(got.cpus)]
        assert within(got.levels[0], resources.individual_cpu_count)
    else:
        assert got.levels == [spmd.threads or 1]


def check_levels(described, got):
    counts = [sum(got.processes), *(got.levels if len(described) > 1 else [])]
    assert all(suits(count, level) for count, level in zip(counts, described, strict=True))
    if all(level.malleable for level in described[1:]) and prod(got.levels) > 1:
        assert all(
            each * prod(got.levels) <= cpus for each, cpus in zip(got.processes, got.cpus, strict=True)
        )


def check(job, got, warnings):
    warned_of_overcommit = "overcommitted" in warnings
    spmd, threads = job.application.spmd, prod(got.levels)
    check_allocation(job.resources, got, warnings)
    if spmd:
        check_spmd(spmd, job.resources, got)
    else:
        check_levels(job.application.parallel.levels, got)
    for processes, cpus in zip(got.processes, got.cpus, strict=True):
        assert warned_of_overcommit or processes * threads <= cpus
        assert processes * (got.cpus_per_process or 0) <= cpus
    assert warned_of_overcommit or (got.cpus_per_process or threads) >= threads


def test_every_grant_satisfies_the_document(tmp_path, monkeypatch):
    install_stand_ins(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    client, script_file, kinds, launches = Client(backend="slurm"), tmp_path / "job.sh", {}, []

    @settings(max_examples=EXAMPLES)
    @given(
        jobs(),
        st.sampled_from(["22.05.8", "24.11.5"]),
        st.tuples(*[st.sampled_from([0, 0, 4, 99])] * len(NODES)),
    )
    @example(spmd_job(9, 4), "24.11.5", (0,) * len(NODES))
    @example(GIVES_BACK, "22.05.8", (0,) * len(NODES))
    def holds(job, release, busy):
        describe_cluster(tmp_path, release, busy)
        try:
            script = client.script(job)
        except Refused:
            return
        script_file.write_text(script)
        kinds.setdefault(re.sub(r"[\d, -]+", "", script), script)
        warnings = "\n".join(warning.cause for warning in client.explain(job).warnings)
        for grant in grants(script):
            launches.append(got := launch(script_file, grant))
            try:
                check(job, got, warnings)
            except AssertionError as error:
                error.add_note(f"{got}\n{script}")
                raise

    holds()

    assert len(launches) > EXAMPLES
    # The longest and the shortest, and others evenly between.
    scripts = sorted(kinds.values(), key=len, reverse=True)
    chosen = [*scripts[:: 1 + len(scripts) // MAX_CHECKED_SCRIPTS], scripts[-1]]
    assert shellcheck(chosen) == ""
