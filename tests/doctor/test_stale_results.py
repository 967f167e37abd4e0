"""What an interrupted run leaves in its JUnit file."""

import pytest

from ..support import until
from .support import queued


@pytest.mark.parametrize("is_baseline", [False, True])
def test_earlier_results_stay_only_if_they_are_the_baseline(user, is_baseline):
    site = user.write("site.toml", 'directives = ["--begin=now+3600"]')
    user.jsdl("doctor", "--junit", "out.xml")
    earlier = (user.home / "out.xml").read_text()
    files = ["--junit", "out.xml", *["--baseline", "./out.xml"] * is_baseline]

    with user.start("jsdl", "doctor", "--only", "signal", "--site", site, *files) as running:
        until(lambda: queued(user))
        running.terminate()
        running.communicate(timeout=180)

    assert "<testcase" in earlier
    assert (user.home / "out.xml").read_text() == (earlier if is_baseline else "")
