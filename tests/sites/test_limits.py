"""Profiles that are too large to read."""

import subprocess

import pytest

from jsdl_lrms.sites.profile import read_profile

from ..support import PROGRAMS


@pytest.mark.parametrize(
    ("text", "size", "cause"),
    [
        ("\n" + "a." * 30_000 + "a = 1", None, ":2: a key has more parts than the limit of 16"),
        ("[" + '"a" . ' * 30_000 + "a]", None, ":1: a key has more parts than the limit of 16"),
        ("", 2**31, "larger than the limit of 1 MiB"),
    ],
    ids=["key", "header", "size"],
)
def test_past_a_limit_a_profile_is_refused_in_512_mb(tmp_path, text, size, cause):
    with (path := tmp_path / "site.toml").open("w") as file:
        file.write(text)
        file.truncate(size)
    command = ["prlimit", f"--as={512 * 10**6}", PROGRAMS / "jsdl", "site", "show", path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, cause in line) == (2, True)


def test_strings_and_comments_hide_their_marks(tmp_path):
    dots = "." * 40
    statements = [
        f'a = "\\"[{dots}" # [{dots}',
        'b = """\n[\\"""""',
        "c = '''\n{'''",
        "d = [\n[1.5],\n]",
        "[e]",
    ]
    (path := tmp_path / "site.toml").write_text("\n".join(statements) + "\nf.g = 1")
    lines = {".".join(key): line for key, line in read_profile(path).lines.items()}
    assert lines == {"a": 1, "b": 2, "c": 4, "d": 6, "e": 9, "e.f": 10, "e.f.g": 10}
