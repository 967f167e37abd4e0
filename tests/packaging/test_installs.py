"""An installed copy has its templates and entry points, and needs nothing of the checkout."""

import shutil
import subprocess
import sys

import pytest

from ..requirements import require
from ..support import PROJECT


def run(*argv, cwd):
    subprocess.run(argv, cwd=cwd, check=True, capture_output=True)


def from_a_wheel(source):
    run("uv", "build", "--wheel", "--python", sys.executable, cwd=source)
    (wheel,) = source.glob("dist/*.whl")
    return str(wheel)


def from_a_git_url(source):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run(
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "commit",
        "-m",
        "All",
        cwd=source,
    )
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [from_a_wheel, from_a_git_url])
def test_an_installed_copy_runs_the_hybrid_example(package, user, hello, tmp_path):
    require("uv", "git")
    source, venv = tmp_path / "source", user.home / "venv"
    shutil.copytree(
        PROJECT,
        source,
        ignore=shutil.ignore_patterns(
            ".git", ".venv", ".tools", ".hypothesis", "dist", "*_cache", "__pycache__"
        ),
    )
    run("uv", "venv", "--python", sys.executable, venv, cwd=tmp_path)
    run("uv", "pip", "install", "--link-mode=copy", "--python", venv, package(source), cwd=tmp_path)
    shutil.rmtree(source)
    shutil.copy(hello["openmpi"], user.home / "hello")
    shutil.copy(PROJECT / "examples/hybrid.jsdl", user.home)

    user.run(
        "jsdl-submit",
        "--backend",
        "slurm",
        "--wait",
        "hybrid.jsdl",
        env={"PATH": f"{venv}/bin:/usr/bin:/bin"},
    )

    expected = [f"rank {rank} of 6 on n{rank // 2 + 1} with 4 threads" for rank in range(6)]
    assert sorted((user.home / "hello.out").read_text().splitlines()) == expected
