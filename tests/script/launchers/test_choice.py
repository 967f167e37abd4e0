"""Which launcher a document gets, with no scheduler."""

import subprocess
from dataclasses import replace

import pytest

from jsdl_lrms import Application, Job, Level, Parallel, Resources, plugins
from jsdl_lrms.model.cluster import Capabilities
from jsdl_lrms.model.launcher import Launcher
from jsdl_lrms.model.report import Fate
from jsdl_lrms.model.site import Site
from jsdl_lrms.planner.launch import decide_launch
from jsdl_lrms.planner.notes import Notes

from ...requirements import require
from .support import PROFILES, site, spmd

GENERIC = ["OpenMPI", "MPICH"]
SCHEDULERS = pytest.mark.parametrize("has_starter", [True, False])


def decide(job, has_starter=True, **launchers):
    notes, can = Notes(), Capabilities(starts_processes=has_starter)
    launch = decide_launch(job, Site(launchers=launchers), plugins.launchers(), can, notes)
    return launch.launchers, [note for note in notes.all if note.fate is Fate.REFUSED]


def of_type(kind):
    levels = Parallel(type=kind, levels=[Level(parallelism=2)])
    return Job(application=Application(executable="a", parallel=levels))


@SCHEDULERS
@pytest.mark.parametrize(
    ("job", "expected"),
    [
        *[(spmd(name, "a"), [name]) for name in ("IntelMPI", "MPICH2", "MVAPICH2", "OpenMPI", "PVM")],
        *[(job, GENERIC) for job in (spmd("MPI", "a"), *map(of_type, ("mpi", "mpi_openmp", "caf")))],
        (of_type("pvm"), ["PVM"]),
        (of_type("other"), ["other"]),
        (of_type("openmp"), []),
        (of_type("threads"), []),
    ],
)
def test_these_have_a_launcher(job, expected, has_starter):
    launchers, refusals = decide(job, has_starter)

    assert (list(launchers), refusals) == (expected, [])


@pytest.mark.parametrize(
    "name", ["GridMPI", "LAM-MPI", "MPICH1", "MPICH-GM", "MPICH-MX", "MVAPICH", "POE", "MPI.122", "UPC"]
)
def test_the_rest_are_refused_until_the_site_gives_one(name):
    job, own = of_type("upc") if name == "UPC" else spmd(name, "a"), Launcher(command=["start"])

    (refusal,) = decide(job)[1]

    assert f'[launchers."{name}"]' in refusal.mend
    assert decide(job, **{name.lower(): own}) == ({name: own}, [])


def test_a_variation_that_is_only_the_prefix_is_refused():
    assert [note.element for note in decide(spmd("", "a"))[1]] == ["SPMDVariation"]


def test_aliases_are_followed_to_their_end():
    aliases = {"MPI.122": "local", "local": "mpi", "MPI": "MPICH"}

    assert list(decide(spmd("MPI.122", "a"), **aliases)[0]) == ["MPICH"]
    assert list(decide(of_type("caf"), **aliases)[0]) == ["MPICH"]


@pytest.mark.parametrize(("other", "cause"), [("a", "by way of itself"), ("c", "no launcher is called c")])
def test_an_alias_that_leads_nowhere_is_refused(other, cause):
    (refusal,) = decide(spmd("a", "a"), a="b", b=other)[1]

    assert cause in refusal.detail


def test_a_launcher_with_only_a_pmi_needs_a_scheduler_that_speaks_it():
    (refusal,) = decide(spmd("cray", "a"), has_starter=False, cray=Launcher(pmi="cray_shasta"))[1]

    assert "has no command" in refusal.detail


@pytest.mark.parametrize("option", ["-n 4", "-np 4", "--ntasks=4", "--mpi=none", "-v : b", "-x 'open"])
def test_an_option_that_changes_the_shape_or_is_malformed_is_refused(option):
    job = spmd("OpenMPI", "a", resources=Resources(launcher_options=[option]))

    assert [note.element for note in decide(job, has_starter=False)[1]] == ["LauncherOption"]


def test_an_option_that_no_launcher_would_take_is_refused():
    job = spmd("other", "a", resources=Resources(launcher_options=["--verbose"]))

    assert [note.element for note in decide(job, has_starter=False)[1]] == ["LauncherOption"]


def test_a_package_adds_launchers_and_a_broken_one_spoils_only_itself(tmp_path, monkeypatch):
    (tmp_path / "our_launchers.py").write_text(
        "from jsdl_lrms.model.launcher import Launcher\nGOOD = Launcher(command=['start'])"
    )
    (tmp_path / "ours-1.dist-info").mkdir()
    (tmp_path / "ours-1.dist-info/METADATA").write_text("Name: ours\nVersion: 1\n")
    (tmp_path / "ours-1.dist-info/entry_points.txt").write_text(
        "[jsdl_lrms.launchers]\nGood = our_launchers:GOOD\nBad = no_such_module:BAD\n"
    )
    monkeypatch.syspath_prepend(tmp_path)

    assert "no_such_module" in decide(spmd("Bad", "a"))[1][0].detail
    assert list(decide(spmd("Good", "a"))[0]) == ["Good"]
    assert list(decide(spmd("MPI", "a"), MPI=Launcher(choose_from=["Bad", "MPICH"]))[0]) == ["MPICH"]


@pytest.mark.parametrize(
    ("variation", "path"),
    [("MPI", "srun"), ("MPI", "own"), ("MPICH", "srun"), ("other", "own"), ("PVM", "own")],
)
def test_the_script_passes_shellcheck(laptop, variation, path):
    require("shellcheck")
    job = spmd(
        variation,
        "a",
        processes=2,
        threads="actual",
        input="in",
        environment={"PATH": "/a b", "LD_LIBRARY_PATH": "/lib"},
    )
    job = replace(job, resources=Resources(wrapper=["env"], total_resource_count=1, individual_cpu_count=4))
    script = laptop.submit(job, "--dry-run", *site(laptop, PROFILES[path]))

    checked = subprocess.run(["shellcheck", "-"], input=script, text=True, capture_output=True)

    assert (checked.returncode, checked.stdout) == (0, "")


def test_pvm_on_several_nodes_is_refused_before_it_queues(laptop):
    refused = laptop.jsdl("submit", "--dry-run", *site(laptop, ""), laptop.save(spmd("PVM", "a")), expect=2)

    assert "PVM spans at most 1 node" in refused.stderr
