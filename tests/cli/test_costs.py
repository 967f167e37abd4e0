"""What a command imports and opens, which is what makes it slow or quick."""

import json
import sys
from importlib.metadata import entry_points

import pytest

from jsdl_lrms import plugins

from ..support import shell_job

# Runs the jsdl command, and then prints the modules that it loaded and the paths that it opened or listed.
_OBSERVED = """
import atexit, json, sys
paths, looks = [], ("open", "os.listdir", "os.scandir")
sys.addaudithook(lambda event, args: event in looks and paths.append(str(args[0])))
atexit.register(lambda: print(json.dumps([list(sys.modules), paths]), file=sys.stderr))
from jsdl_lrms.cli.start import jsdl
jsdl()
"""
_HEAVY = {"asyncio", "httptools", "importlib.metadata", "pyslurm", "rich", "ssl", "jsdl_lrms.testing"}


def observe(user, *argv):
    modules, paths = json.loads(user.run(sys.executable, "-c", _OBSERVED, *argv).stderr.splitlines()[-1])
    return set(modules), [path for path in paths if path.startswith(str(user.home / "store"))]


def test_a_dry_run_loads_only_what_it_needs(laptop):
    modules, paths = observe(laptop, "submit", "--dry-run", "--backend=slurm", laptop.save(shell_job("true")))

    assert {"lxml", "jinja2"} <= modules
    assert not _HEAVY & modules
    assert paths == []


def test_a_status_opens_only_its_own_jobs_files_and_loads_no_compiler(user):
    job = user.save(shell_job("sleep 600"))
    own, *others = user.jsdl("submit", job, job, job).stdout.split()

    modules, paths = observe(user, "status", own)

    assert len(others) == 2
    assert not {"lxml", "jinja2", *_HEAVY} & modules
    assert 0 < len(paths) <= 15
    assert [path for path in paths if own not in path] == []


@pytest.mark.parametrize("name", ["local", "pbs", "slurm"])
def test_our_back_ends_are_found_without_their_entry_points_as_with_them(name):
    (entry,) = entry_points(group="jsdl_lrms.backends", name=name)

    assert plugins.backends()[name] is entry.load()
