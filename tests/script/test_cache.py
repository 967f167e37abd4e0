"""Compiled templates are kept between runs, and never change a script."""

import os
import tempfile

import jinja2
import pytest

from jsdl_lrms import Client

from ..support import shell_job


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"_jinja2-cache-{os.getuid()}"


@pytest.fixture
def compiled(monkeypatch):
    """The names of the templates that are compiled from here on."""
    names, compile = [], jinja2.Environment.compile

    def noted(self, source, name=None, *rest):
        names.append(name)
        return compile(self, source, name, *rest)

    monkeypatch.setattr(jinja2.Environment, "compile", noted)
    return names


def script(site=None):
    with Client("slurm", site=site) as client:
        return client.script(shell_job("echo 'it is' $HOME"))


def test_a_second_run_compiles_nothing(cache, compiled):
    first = script()
    assert "job/script.sh.j2" in compiled
    compiled.clear()

    assert script() == first
    assert compiled == []


def test_an_edit_counts_even_with_the_same_size_and_time(cache, tmp_path):
    site, part = tmp_path / "site.toml", tmp_path / "parts/job/main.sh.j2"
    site.write_text(f'templates = "{tmp_path}/parts"')
    part.parent.mkdir(parents=True)
    for text in ("echo before\n", "echo after!\n"):
        part.write_text(text)
        os.utime(part, (0, 0))

        assert text in script(site)


def test_what_another_release_of_jinja_compiled_is_not_used(cache, compiled, monkeypatch):
    script()
    compiled.clear()
    monkeypatch.setattr(jinja2, "__version__", "99")

    script()

    assert "job/script.sh.j2" in compiled


@pytest.mark.parametrize("kept", [0, 20, 200])
def test_files_that_were_cut_short_are_compiled_again(cache, kept):
    first = script()
    for file in cache.iterdir():
        os.truncate(file, kept)

    assert script() == first


def test_a_place_that_is_not_the_users_own_folder_is_not_used(cache, compiled):
    first = script()
    cache.symlink_to(cache.rename(cache.with_name("foreign")))
    compiled.clear()

    assert script() == first
    assert "job/script.sh.j2" in compiled


def test_a_full_disk_does_no_harm(cache, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(jinja2.bccache.Bucket, "write_bytecode", full)

    assert script().startswith("#!/bin/bash\n#SBATCH")
    assert list(cache.iterdir()) == []
