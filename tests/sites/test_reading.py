"""What a profile's text means, and what is said of a wrong one."""

import re
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest
import tomli_w
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from jsdl_lrms import Refused
from jsdl_lrms.model.launcher import Launcher
from jsdl_lrms.model.site import Defaults, NodeFacts, Queue, Site, SiteApplication, SiteFileSystem
from jsdl_lrms.model.units import format_duration, format_size, parse_duration, parse_size
from jsdl_lrms.sites.loading import load_site

from ..support import PROJECT

HERE = Path(__file__).resolve().parent


def faults(path):
    with pytest.raises(Refused) as refused:
        load_site(path)
    return refused.value.faults


def test_a_profile_of_format_1_keeps_its_meaning():
    assert load_site(HERE / "format-1.toml") == Site(
        backend="slurm",
        ssh="ada@login.example.org",
        ssh_options=("-p", "2222"),
        job_folders="~/jobs",
        environment={"SLURM_CONF": "/etc/other.conf"},
        inherit=("OMP_*",),
        command_timeout=120,
        patience=600,
        file_lag=3600,
        defaults=Defaults(
            queue="batch",
            account="physics",
            qos="normal",
            wall_time=5400,
            binding="cores",
            threads_per_core=2,
        ),
        nodes=NodeFacts(
            count=10,
            cpus=64,
            memory=3 * 2**39,
            virtual_memory=4096,
            disk=100 * 2**30,
            gpus=0,
            cpu_speed=24 * 10**8,
            network_bandwidth=10**11,
            operating_system="LINUX",
            operating_system_version="9.4",
            architecture="x86_64",
        ),
        queues={"gpu": Queue(max_wall_time=172800, max_nodes=4, nodes=NodeFacts(gpus=4))},
        memory_style="cpu",
        resource_style="job-wide",
        features={"arm": "graviton"},
        host_groups={"rack": ("n1", "n2")},
        file_systems={"SCRATCH": SiteFileSystem(mount_point="$SCRATCH/runs", type="temporary")},
        applications={
            "solver/2": SiteApplication(
                executable="solve",
                arguments=("--fast",),
                modules=("solver/2",),
                environment={"SOLVER_MODE": "1"},
            )
        },
        launchers={
            "MPI": "own",
            "any": Launcher(choose_from=("own", "MPICH")),
            "old": Launcher(unavailable="it was removed"),
            "small": Launcher(command=("run",), most_nodes=1),
            "scripted": Launcher(template="launchers/scripted.sh.j2"),
            "own": Launcher(
                pmi="pmi2",
                command=("ownrun", "-n", "{processes}"),
                signature="Own MPI",
                environment={"OWN_FABRIC": "tcp"},
                libraries="libown.so",
            ),
        },
        modules=("gcc/12",),
        prologue="umask 027\n",
        directives=("--mail-type=FAIL",),
        templates=str(HERE),
        cpu_time_is_wall_time=True,
        range_cap=2,
        grace=10,
    )


def test_the_example_plans_the_example_job(jsdl):
    examples = PROJECT / "examples"
    script = jsdl("submit", "--dry-run", "--site", examples / "site.toml", examples / "hybrid.jsdl").stdout
    assert "#SBATCH --partition=batch\n" in script


def test_a_file_saved_on_windows_means_the_same(tmp_path):
    example, saved = PROJECT / "examples/site.toml", tmp_path / "saved.toml"
    saved.write_text(example.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert load_site(saved) == load_site(example)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("modlues = []", "did you mean modules?"),
        ('memory-style = "cpu"', "did you mean memory_style?"),
        ('memory_style = "CPUs"', "did you mean cpu?"),
        ("memory_style = []", "a list is not a choice"),
        ('backend = "slrum"', "did you mean slurm?"),
        ('account = "x"', "it belongs under [defaults]"),
        ("nodes.grace = 1", "move it above the first [table]"),
        ("queues.a.cpus = 1", "[queues.NAME.nodes]"),
        ('queues.a.wall_time = "1h"', "did you mean max_wall_time?"),
        ("[[queues]]", "a list is not a table"),
        ('modules = "gcc"', "is not a list"),
        ("modules = [12]", "12 is not text"),
        ("nodes.operating_system_version = 9.10", "in quotes"),
        ('cpu_time_is_wall_time = "no"', "is not true or false"),
        ("range_cap = true", "true is not a whole number"),
        ("nodes.cpus = 1.5", "not a whole number"),
        ("nodes.cpu_speed = inf", "not a whole number"),
        ("nodes.cpu_speed = 1e300", "out of range"),
        ('ssh = "login"\nbackend = "Local"', "not over ssh"),
        ('directives = ["-m abe -l place=free"]\nbackend = "pbs"', "has -l place"),
        ('directives = ["--nice"]\nbackend = "pbs"', "not an option"),
        ('directives = ["--nice --nodes=2"]\nbackend = "slurm"', "has --nodes"),
        ('directives = ["-m abe"]\nbackend = "slurm"', "not a long option"),
        ('directives = [1]\nbackend = "pbs"', "is not text"),
        ("nodes.cpus = 0", "out of range"),
        ("nodes.gpus = -1", "out of range"),
        ('queues.a.max_wall_time = "0s"', "out of range"),
        ('command_timeout = "9999d"', "out of range"),
        ('defaults.wall_time = "1:30"', "not a clear time"),
        ("defaults.wall_time = 01:30:00", 'write it like "90m"'),
        ("defaults.wall_time = 2h", "in quotes"),
        ('nodes.memory = "64 gigs"', "write 512M"),
        ("applications.a.modules = []", "executable is missing"),
        ('launchers.MPI = "openmp"', "did you mean openmpi?"),
        ('launchers.a.choose_from = ["mpch"]', "did you mean mpich?"),
        ('file_systems.S.mount_point = "scratch"', "write a path from /"),
        ('job_folders = "jobs"', "write a path from /"),
        ('templates = "absent"', "is not a folder"),
        ("format = 2\nnew_setting = 1", "upgrade jsdl-lrms"),
        ('format = "1"', "write format = 1"),
        # What could not stay text where it is going.
        ('directives = ["--mail-type=END\\ntouch x"]', "one line"),
        ('defaults.queue = "a\\rb"', "one line"),
        ('defaults.account = ""', "one line"),
        ('modules = ["--force"]', "does not start with -"),
        ('ssh = "-oProxyCommand=x"', "does not start with -"),
        ('features.linux = "a|b"', "one name"),
        ('host_groups.rack = ["n[1-4]"]', "each host by its own name"),
        ('environment."A;b" = "x"', "not the name of a variable"),
        ('environment.A = "\\u0000"', "NUL"),
        ('environment.SBATCH_PARTITION = "x"', "as an option"),
        ('launchers.a.environment."$(x)" = "x"', "not the name of a variable"),
        ('applications.a = { executable = "a", environment.RANDOM = "x" }', "belongs to the shell"),
        ('applications.a = { executable = "a", environment.SLURM_NTASKS = "1" }', "as an option"),
    ],
)
def test_a_wrong_setting_is_named_with_its_line_and_mend(profile, text, said):
    path = profile(f"# A comment.\n{text}\n")
    (fault,) = faults(path)
    assert str(fault).startswith(f"{path}:2: ")
    assert said in str(fault)
    assert fault.mend


def test_a_whole_number_may_be_written_as_a_float(profile):
    speed = load_site(profile("nodes.cpu_speed = 2.4e9")).nodes.cpu_speed
    assert (speed, type(speed)) == (2_400_000_000, int)


def test_show_refuses_a_profile_that_no_job_could_use(profile, jsdl):
    path = profile('backend = "pbs"\ndirectives = ["-r y"]\n')
    assert jsdl("site", "show", path, expect=2).stderr.startswith(f"{path}:2: ")


def test_all_faults_show_at_once_each_on_its_own_line(profile, jsdl):
    path = profile(
        'prologue = """\n[nodes]\ncpus = 1\n"""\nmodules = [\n  1,\n]\n'
        '[queues."a.b"]\nmax_nodes = 0\n[nodes] # [x]\ncpus = 0\n[queues.c]\nmax_nodes = 0\n'
    )
    refused = jsdl("explain", "--site", path, PROJECT / "examples/hybrid.jsdl", expect=2)
    assert re.findall(r"toml:(\d+): ", refused.stderr) == ["5", "9", "11", "13"]
    assert not refused.stdout


def test_a_file_that_is_no_profile_is_refused(tmp_path):
    (tmp_path / "wide.toml").write_text("grace = 1", encoding="utf-16")
    assert faults(tmp_path / "wide.toml")[0].mend == "save it as UTF-8"
    assert "No such file" in faults(tmp_path / "absent.toml")[0].cause
    assert "directory" in faults(tmp_path)[0].cause


TABLES = (Site, Defaults, NodeFacts, Queue, SiteFileSystem, SiteApplication, Launcher)
NAMES = st.sampled_from(sorted({each.name for kind in TABLES for each in fields(kind)}))
SCALARS = st.booleans() | st.integers() | st.text()
VALUES = st.recursive(
    SCALARS | st.lists(SCALARS, max_size=2),
    lambda inner: st.dictionaries(NAMES | st.text(), inner, max_size=3),
    max_leaves=6,
)


@settings(suppress_health_check=list(HealthCheck))
@given(st.dictionaries(st.sampled_from([each.name for each in fields(Site)]), VALUES, max_size=4))
def test_any_toml_is_a_site_or_is_refused_by_line(profile, table):
    text = tomli_w.dumps(table)
    assert tomllib.loads(text) == table
    try:
        site, lines = load_site(profile(text)), []
    except Refused as refused:
        site, lines = None, [fault.line for fault in refused.faults]
    assert site or (lines and all(lines))


@given(st.integers(1, 2**60))
def test_times_and_sizes_are_written_exactly(number):
    assert parse_duration(format_duration(number)) == number
    assert parse_size(format_size(number * 1024)) == number * 1024
