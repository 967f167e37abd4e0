"""Each part of the script, alone and with the others, tracked and not."""

from dataclasses import replace

import pytest

from jsdl_lrms import (
    Application,
    FileSystem,
    InFileSystem,
    Job,
    Level,
    Limits,
    Parallel,
    Range,
    Resources,
    Spmd,
)
from jsdl_lrms.backends.slurm.backend import Slurm
from jsdl_lrms.compile.compiler import Compiler
from jsdl_lrms.model.overrides import Overrides
from jsdl_lrms.model.site import Site
from jsdl_lrms.model.tracking import SubmitParams
from jsdl_lrms.transports.local import LocalTransport

from .support import TRAPS, shellcheck

PLAIN = Job(application=Application(executable="a"))
FULL = Job(
    name="it's #1",
    application=Application(
        executable="./a",
        arguments=[*TRAPS, "done", "a=b", "a,b", InFileSystem("HOME", "a b")],
        input="in",
        output=InFileSystem("DATA", "out"),
        error="/tmp/err",
        working_directory="work",
        environment={"PATH": "/opt/bin", "A": "$B", "EMPTY": ""},
        limits=Limits(cpu_time=5, core_dump=0, thread_count=64),
    ),
    resources=Resources(
        file_systems=[FileSystem(name="DATA", mount_point="/data", disk_space=1)],
        total_cpu_time=Range.at_most(100),
        exclusive_execution=True,
        wall_time=60,
        modules=["gcc/12"],
        wrapper=["env", "A=b c"],
        rerunnable=True,
        binding="cores",
    ),
)
MOLDABLE = Level(parallelism=Range.between(2, 7), malleable=True)
LAUNCHES = [
    {},
    {"spmd": Spmd(variation="OpenMPI", processes=4)},
    {"spmd": Spmd(variation="MPI", processes=5, processes_per_host=2, threads=2)},
    {"spmd": Spmd(variation="IntelMPI", processes="actual")},
    {"spmd": Spmd(variation="MPICH2", threads="actual")},
    {"parallel": Parallel(type="openmp", levels=[MOLDABLE, Level(parallelism=2)])},
    {"parallel": Parallel(type="other", levels=[MOLDABLE, MOLDABLE])},
]


@pytest.mark.parametrize(
    "params", [None, SubmitParams(tag="t", folder="/a b/t", directory="/c")], ids=["standalone", "tracked"]
)
def test_rendered_scripts_pass_shellcheck(params):
    compiler = Compiler(Slurm(Site(), LocalTransport()))
    jobs = [
        replace(job, application=replace(job.application, **launch))
        for job in (PLAIN, FULL)
        for launch in LAUNCHES
    ]
    plans = [compiler.plan(job, Overrides(), strict=False, offline=True).accepted() for job in jobs]
    assert shellcheck(compiler.script(plan, params) for plan in plans) == ""
