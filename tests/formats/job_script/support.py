"""Job scripts to test with, and what a scheduler would be asked for them."""

import re

import pytest

from jsdl_lrms import Client, Refused
from jsdl_lrms.formats.loading import read

TRAIN = """#!/bin/bash
#SBATCH --job-name=train --array=1-3%2
#SBATCH -N 2
#SBATCH --ntasks-per-node=2     # the body runs once, and its srun starts 4
#SBATCH --gres=gpu:1
#SBATCH --mem-per-cpu=200M
#SBATCH --time=10               # minutes
#SBATCH --output=%x-%A_%a.out
#SBATCH --mail-type=FAIL

echo "seed $SLURM_ARRAY_TASK_ID on $SLURM_JOB_NUM_NODES nodes"
srun sh -c 'echo "rank $SLURM_PROCID"'
"""
# What every job of ours asks for.
_ALWAYS = re.compile(r"--no-requeue|--threads-per-core=1|--job-name=job.sh|-N job.sh|-r n|-S /bin/sh|-j oe")


def script(marker, *directives, body="true", first="#!/bin/bash"):
    """The directives are on the lines from 2 on."""
    return "".join(f"{line}\n" for line in (first, *(f"{marker} {each}" for each in directives), body))


def sbatch(*directives, **more):
    return script("#SBATCH", *directives, **more)


def pbs(*directives, **more):
    return script("#PBS", *directives, **more)


def grid_engine(*directives, **more):
    return script("#$", *directives, **more)


def prepared(text, backend, site=None, ignore=(), strict=False, **options):
    job = read(text, "job.sh", strict=strict, ignore=ignore)
    return Client(backend, site=site).prepare(job, offline=True, **options)


def report(text, backend, **options):
    return prepared(text, backend, **options).report()


def asked(text, backend, **options):
    """The directives of the job script that we would submit."""
    (written,) = prepared(text, backend, **options).scripts()
    directives = re.findall(r"^#(?:SBATCH|PBS) (.*)", written, re.MULTILINE)
    return {each.replace('"', "").replace("'", "") for each in directives if not _ALWAYS.fullmatch(each)}


def refusal(text, backend, **options):
    with pytest.raises(Refused) as raised:
        asked(text, backend, **options)
    return str(raised.value)
