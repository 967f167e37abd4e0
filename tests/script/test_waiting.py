"""How the script waits for its application."""

import subprocess

import psutil

from ..support import PROJECT, until

# Bash overlooks a child that ends while it reports the death of another. A full pipe makes that report last.
SCRIPT = """
source "$1"
sleep 600 & jsdl_application=$!
echo "$jsdl_application"
head -c 65536 /dev/zero >&2
sleep 600 & kill -KILL $! && while kill -0 $! 2>/dev/null; do :; done
jsdl_idle
wait "$jsdl_application"
"""


def test_an_application_whose_end_bash_overlooked_is_not_waited_for(tmp_path):
    (tmp_path / "job.sh").write_text(SCRIPT)
    argv = ["bash", tmp_path / "job.sh", PROJECT / "templates/runtime/signals.sh"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, pipesize=65536) as script:
        try:
            application = psutil.Process(int(script.stdout.readline()))
            bash = psutil.Process(script.pid)
            until(lambda: bash.status() == psutil.STATUS_SLEEPING and bash.children() == [application])
            application.terminate()
            until(lambda: not application.is_running() or application.status() == psutil.STATUS_ZOMBIE)
            script.communicate(timeout=30)
        finally:
            script.kill()

    assert script.returncode == 143
