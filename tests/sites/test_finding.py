"""Which profile applies."""

import tomllib

import pytest

from jsdl_lrms import Client, Refused
from jsdl_lrms.model.site import Site
from jsdl_lrms.sites.loading import load_site

from ..support import PROJECT, shell_job


def test_the_users_settings_lie_over_the_systems(profile, jsdl):
    system = profile(
        'backend = "slurm"\nmodules = ["a"]\n[defaults]\nqueue = "q"\naccount = "x"', "c", "system"
    )
    user = profile('modules = ["b"]\n[defaults]\naccount = "mine"', "c", "user")
    script = Client(site="c").script(shell_job("true"))
    assert "--partition=q\n" in script
    assert "--account=mine\n" in script
    shown = jsdl("site", "show", "c").stdout
    assert shown.startswith(f"# {system}\n# {user}\n")
    assert tomllib.loads(shown) == {
        "backend": "slurm",
        "modules": ["b"],
        "defaults": {"queue": "q", "account": "mine"},
    }


def test_a_fault_is_shown_in_the_file_that_has_it(profile, jsdl):
    system = profile("[nodes]\ncpus = 0", "c", "system")
    user = profile("\n[nodes]\ncount = 0", "c", "user")
    said = jsdl("site", "show", "c", expect=2).stderr
    assert f"{system}:2: nodes.cpus" in said
    assert f"{user}:3: nodes.count" in said


def test_templates_are_relative_to_the_file_that_names_them(profile):
    folder = profile('templates = "parts"', "c", "system").with_name("parts")
    folder.mkdir()
    profile("grace = 1", "c", "user")
    assert load_site("c").templates == str(folder)


def test_a_name_outranks_the_variable_which_outranks_the_default(profile, monkeypatch):
    assert load_site(None) == Site()
    for grace, name in enumerate(["default", "variable", "named"], 1):
        profile(f"grace = {grace}", name, "user")
    assert load_site(None).grace == 1
    monkeypatch.setenv("JSDL_LRMS_SITE", "variable")
    assert load_site(None).grace == 2
    assert load_site("named").grace == 3


@pytest.mark.parametrize(("name", "said"), [("clustre", "did you mean cluster"), ("", "jsdl site list")])
def test_an_unknown_name_does_not_fall_back_on_the_default(profile, name, said):
    profile("", "cluster", "user")
    profile("", "default", "user")
    with pytest.raises(Refused, match=said):
        load_site(name)


def test_a_back_end_beside_a_site(profile):
    text = 'backend = "slurm"\ndirectives = ["--nice"]\ngrace = 1\n'
    profile(text, "default", "user")
    assert load_site(None, "Slurm").directives == ("--nice",)
    assert load_site(None, "local") == Site()
    assert load_site("default", "local") == Site(backend="local", grace=1)
    with pytest.raises(Refused, match="cannot be used with local"):
        load_site(profile(f'{text}ssh = "localhost"'), "local")


def test_list_marks_the_site_in_use_and_survives_a_faulty_one(profile, jsdl):
    assert "jsdl site init" in jsdl("site", "list").stderr
    profile("=", "broken", "system")
    path = profile('backend = "slurm"', "default", "user")
    _, broken, default = jsdl("site", "list").stdout.splitlines()
    assert broken.split()[:2] == ["broken", "faulty:"]
    assert default.split() == ["default", "*", "slurm", str(path)]


@pytest.mark.parametrize("command", [["explain"], ["submit", "--dry-run"]])
def test_with_no_scheduler_the_back_end_must_be_named(jsdl, monkeypatch, tmp_path, command):
    monkeypatch.setenv("PATH", str(tmp_path))
    said = jsdl(*command, PROJECT / "examples/hybrid.jsdl", expect=2).stderr
    assert "--backend" in said
    assert "need none installed" in said
    assert "--ntasks" in jsdl(*command, "--backend", "slurm", PROJECT / "examples/hybrid.jsdl").stdout
