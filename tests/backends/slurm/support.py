"""Many jobs at once, Slurm's own view of them, and faults around its programs."""

import json
import re
import shlex
import shutil

from jsdl_lrms import Resources

from ...support import receipt, shell_job, until


def submit_all(user, jobs, *argv, **options):
    """The ids of named jobs, which then run side by side."""
    files = [user.save(job) for job in jobs.values()]
    return dict(zip(jobs, user.jsdl("submit", *argv, *files, **options).stdout.split(), strict=True))


def statuses(user, command, ids, **options):
    done = user.jsdl(command, "--json", *ids.values(), expect=None, **options)
    assert done.stdout, done.stderr
    return dict(zip(ids, map(json.loads, done.stdout.splitlines()), strict=True))


def folder(user, id):
    return user.home / "store/jobs" / id


def output(user, id, name="stdout"):
    path = folder(user, id) / name
    return path.read_text(errors="replace") if path.exists() else ""


def await_output(user, id, text):
    until(lambda: text in output(user, id))


def native_id(user, id):
    return receipt(user.home, id)


def queue(user, fields="%i %T", *argv):
    listing = user.run(shutil.which("squeue"), "--me", "--all", "-h", "-o", fields, *argv)
    return listing.stdout.splitlines()


def shown(user, native):
    """The fields of `scontrol show job`."""
    return dict(re.findall(r"(\S+?)=(\S*)", user.run("scontrol", "show", "job", native).stdout))


def wrap(user, program, code):
    """Puts lines of bash in the place of one of Slurm's programs, which they know as $real."""
    (user.home / "bin").mkdir(exist_ok=True)
    if not user.environment["PATH"].startswith(f"{user.home}/bin:"):
        user.environment["PATH"] = f"{user.home}/bin:{user.environment['PATH']}"
    real = shlex.quote(shutil.which(program))
    user.write(f"bin/{program}", f'#!/bin/bash\nreal={real}\necho >>"$HOME/{program}.calls"\n{code}\n', 0o755)


def unwrap(user, program):
    (user.home / "bin" / program).unlink()


def calls(user, program):
    path = user.home / f"{program}.calls"
    return len(path.read_text()) if path.exists() else 0


def site(user, settings):
    """The arguments that choose a profile."""
    return "--site", user.write("site.toml", f'backend = "slurm"\n{settings}\n')


LATER = shell_job("echo ran >>runs", Resources(scheduler_options=["--begin=now+1hour"]))
TIMED_OUT = (
    "echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2; exit 1"
)
# Keeps the script, as a slow controller keeps a request in its backlog.
DELAYED = f"cat >delayed.sh; {TIMED_OUT}"


def stored(user):
    return [
        path.name for place in ("submissions", "jobs", "keys") for path in user.home.glob(f"store/{place}/*")
    ]
