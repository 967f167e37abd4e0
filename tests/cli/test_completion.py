"""Completion, as a real bash does it."""

import shlex

import pytest

from ..support import User, shell_job

ASK = """eval "$(jsdl completion bash)"
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
compopt() { echo "${*: -1}"; }
read -ra registered < <(complete -p "$1")
"${registered[-2]}" "$1"
printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.fixture
def typist(home):
    return User(home, {})


def offered(user, line):
    return user.run("bash", "-c", ASK, "-", *shlex.split(line)).stdout.split()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("jsdl sta", ["status"]),
        ("jsdl-submit --dry", ["--dry-run"]),
        ("jsdl submit --backend s", ["slurm"]),
        ("jsdl explain ex", ["default"]),  # which is how bash is told to offer files
        ("jsdl wait ''", []),
    ],
)
def test_commands_options_and_files(typist, line, words):
    assert offered(typist, line) == words


def test_ids_come_from_the_store(typist):
    id = typist.submit(shell_job("true"), "--backend", "local")
    typist.wait(id)
    assert offered(typist, f"jsdl logs {id[:2]}") == [id]


def test_sites_come_from_the_profiles(typist):
    (typist.home / ".config/jsdl-lrms/sites").mkdir(parents=True)
    typist.write(".config/jsdl-lrms/sites/cluster-a.toml", "")
    assert offered(typist, "jsdl-submit --site clu") == ["cluster-a"]
