import pytest

from ...support import User, shell_job


@pytest.mark.parametrize(
    ("prologue", "ending"),
    [
        ("trap 'touch tidied' EXIT; exit 0", ("failed", "setup", None)),
        ("trap 'touch \"$HOME/tidied\"' EXIT; (exit 1) || set -euC -o pipefail", ("failed", "exit-code", 3)),
    ],
)
def test_a_prologue_cannot_finish_a_job_or_lose_its_ending(home, prologue, ending):
    user = User(home, {})
    site = user.write("site.toml", f"backend = 'local'\nprologue = '''cd; {prologue}'''\n")

    status = user.outcome(shell_job("exit 3"), "--site", site)

    assert (status["state"], status["reason"], status["exit_code"]) == ending
    assert (home / "tidied").exists()
