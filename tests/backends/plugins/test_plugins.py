import ast
import json
import os
import shutil
import subprocess
import sys
from importlib.util import resolve_name

import pytest

import jsdl_lrms
from jsdl_lrms import Spmd, plugin_api

from ...requirements import require
from ...support import PROJECT, User, shell_job

EXAMPLE = PROJECT / "tests/backends/plugins/example"
BROKEN = {
    "broken-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: broken\nVersion: 1\n",
    "broken-1.dist-info/entry_points.txt": """[jsdl_lrms.backends]
absent = no_such_module:Backend
exiting = exiting:Backend
partial = partial:Partial
stillborn = stillborn:Stillborn
crashing = crashing:Crashing
gridlike = gridlike:Gridlike
local = exiting:Backend
[jsdl_lrms.launchers]
exiting = exiting:LAUNCHER
number = sys:maxsize
""",
    "exiting.py": "raise SystemExit('no licence')\n",
    "stillborn.py": "from jsdl_background import *\nclass Stillborn(Background): __init__ = lambda *_: 1/0\n",
    "crashing.py": "from jsdl_background import *\nclass Crashing(Background): query = lambda *_: 1/0\n",
    "gridlike.py": """from jsdl_background import *
class Gridlike(Background):
    detected_by, settings, interfaces = "qconf", ("environment",), ("commands", "drmaa")
    @classmethod
    def setting_faults(cls, site):
        if site.backend_settings.get("environment") == "none":
            yield api.SettingFault("backend_settings.environment", "it has no slots")
""",
    "partial.py": "from jsdl_lrms.plugin_api import Backend\nclass Partial(Backend): pass\n",
}


@pytest.fixture(scope="module")
def installed(public_folder):
    """The variables that put the example, and a broken package beside it, on Python's path."""
    require("uv", "ps", "kill", "setsid")
    source, target = shutil.copytree(EXAMPLE, public_folder / "example"), public_folder / "installed"
    install = ["uv", "pip", "install", "-q", "--python", sys.executable, "--no-deps", "--target", target]
    subprocess.run([*install, source], check=True, cwd=source)
    for name, text in BROKEN.items():
        (target / name).parent.mkdir(exist_ok=True)
        (target / name).write_text(text)
    return {"PYTHONPATH": str(target)}


@pytest.fixture
def someone(home, installed):
    return User(home, installed)


def test_an_outside_back_end_and_launcher_pass_the_contract(installed, public_folder, tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", f"--basetemp={tmp_path / 'inner'}", "contract.py"],
        cwd=public_folder / "example",
        env=os.environ | installed,
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert " passed, 1 skipped" in done.stdout


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent", "no_such_module"),
        ("exiting", "no licence"),
        ("partial", "not a whole"),
        ("stillborn", "ZeroDivision"),
    ],
)
def test_a_broken_back_end_is_refused_by_name(someone, name, cause):
    said = someone.jsdl("submit", "--backend", name, someone.save(shell_job("true")), expect=2).stderr

    assert f"the plugin {name}" in said
    assert cause in said


@pytest.mark.parametrize("name", ["exiting", "number"])
def test_a_broken_launcher_is_refused_by_name(someone, name):
    job = someone.save(shell_job("true", spmd=Spmd(variation=name, processes=2)))

    assert f"the plugin {name}" in someone.jsdl("submit", "--backend", "local", job, expect=2).stderr


def test_broken_plugins_spoil_neither_the_others_nor_the_search_for_a_scheduler(someone):
    job = shell_job("echo hi", spmd=Spmd(variation="copies", processes=2))

    assert someone.outcome(job, "--backend", "local")["stdout"] == "hi\nhi\n"
    only_ours = {"PATH": someone.environment["PATH"].partition(":")[0]}
    assert "no scheduler" in someone.jsdl("submit", someone.save(job), expect=2, env=only_ours).stderr


def test_a_scheduler_that_brings_its_own_qsub_is_not_taken_for_pbs(someone):
    for program in ("qsub", "qconf"):
        someone.write(program, "#!/bin/sh\nexit 1\n", 0o755)
    someone.write("nproc", "#!/bin/sh\necho 2\n", 0o755)
    path = {"PATH": f"{someone.home}:{someone.environment['PATH'].partition(':')[0]}"}

    assert 'backend = "gridlike"' in someone.jsdl("site", "init", "-", env=path).stdout


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ('environment = "mpi"', ""),
        ('environment = "none"', "site.toml:3: backend_settings.environment: it has no slots"),
        ('enviroment = "mpi"', "did you mean environment?"),
    ],
)
def test_a_back_end_has_interfaces_and_settings_of_its_own(someone, setting, said):
    profile = someone.write("site.toml", f'interface = "drmaa"\n[backend_settings]\n{setting}\n')

    assert said in someone.jsdl("site", "show", profile, expect=2 if said else 0).stderr


def test_a_back_end_whose_query_crashes_hides_only_its_own_jobs(someone):
    spoiled = someone.submit(shell_job("true"), "--backend", "crashing")
    sound = someone.outcome(shell_job("true"), "--backend", "local")["id"]

    listed = map(json.loads, someone.jsdl("list", "--json", expect=None).stdout.splitlines())

    assert {status["id"]: status["state"] for status in listed} == {spoiled: "unknown", sound: "finished"}


def test_the_manual_shows_the_tested_example():
    manual = (PROJECT / "docs/contributing/backends.md").read_text()

    for name in ("src/jsdl_background/__init__.py", "contract.py"):
        assert (EXAMPLE / name).read_text() in manual


@pytest.mark.parametrize("name", ["slurm", "pbs"])
def test_a_built_in_scheduler_imports_only_what_a_plugin_may(name):
    own, borrowed = f"jsdl_lrms.backends.{name}", set()
    for path in (PROJECT / own.replace(".", "/")).rglob("*.py"):
        package = ".".join(path.parent.relative_to(PROJECT).parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                if module.startswith("jsdl_lrms") and not module.startswith(own):
                    borrowed.update(each.name for each in node.names)

    assert "Backend" in borrowed
    assert borrowed - {*jsdl_lrms.__all__, *plugin_api.__all__} == set(), "add them to plugin_api"


def test_only_the_contract_needs_pytest():
    code = "import sys, jsdl_lrms.testing, jsdl_lrms.plugin_api; sys.exit('pytest' in sys.modules)"

    subprocess.run([sys.executable, "-c", code], check=True)
