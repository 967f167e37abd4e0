"""What PBS is asked for. In the recorded cluster node1 has two GPUs, and 4 of its CPUs are busy."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jsdl_lrms import Application, Fate, Job, Range, Refused, Resources, Spmd, load
from jsdl_lrms.backends.pbs.request import planned_chunks
from jsdl_lrms.model.site import Defaults, NodeFacts
from jsdl_lrms.model.tracking import SubmitParams

from ...script.support import shellcheck
from ...support import shell_job
from .live import CASES, copies
from .replay import Planned, backend, error

GIB = 2**30
TICKET = SubmitParams(tag="t0ken", folder="/home/a b/t0ken", directory="/home/a b")
JOB_WIDE = {"resource_style": "job-wide", "nodes": NodeFacts(cpus=16)}


def plain(**resources):
    return shell_job("true", Resources(**resources))


def spmd(processes, per_host=None, threads=None, **resources):
    launch = Spmd(variation="MPI", processes=processes, processes_per_host=per_host, threads=threads)
    return Job(application=Application(executable="a", spmd=launch), resources=Resources(**resources))


def test_the_hybrid_case():
    planned = Planned(load(CASES / "hybrid-spmd.jsdl"))

    assert planned.options == [
        "-N hybrid_hello",
        "-l select=3:ncpus=8:mpiprocs=2:ompthreads=4:mem=2048mb",
        "-l place=scatter",
        "-l walltime=00:05:00",
        "-r n",
        "-S /bin/sh",
        "-j oe",
    ]
    assert planned.entry("JobName").fate is Fate.ADJUSTED


@pytest.mark.parametrize(("down", "nodes"), [(0, 2), (1, 2), (2, 1), (3, 1)])
def test_the_moldable_case_asks_for_what_is_free_and_says_so(down, nodes):
    pbs = backend(pbsnodes=lambda text: text.replace("state = free", "state = down", down))

    planned = Planned(load(CASES / "moldable.jsdl"), pbs)

    assert planned.select == f"{nodes}:ncpus=8:mpiprocs=2:ompthreads=4"
    assert "takes no range" in planned.entry("Parallelism").detail


@pytest.mark.parametrize(
    ("job", "select"),
    [
        (plain(), "1:ncpus=1:mpiprocs=1:ompthreads=1"),
        (
            plain(total_cpu_count=5, total_resource_count=2),
            "1:ncpus=3:mpiprocs=3:ompthreads=3+1:ncpus=2:mpiprocs=2:ompthreads=2",
        ),
        (spmd(7, 3, 2), "2:ncpus=6:mpiprocs=3:ompthreads=2+1:ncpus=2:mpiprocs=1:ompthreads=2"),
        (spmd(32), "2:ncpus=16:mpiprocs=16:ompthreads=1"),
        (spmd(4, 2, gpus_per_process=1), "2:ncpus=2:mpiprocs=2:ompthreads=1:ngpus=2"),
        (plain(constraint="bigmem&a=b"), "1:ncpus=1:mpiprocs=1:ompthreads=1:bigmem=True:a=b"),
        (
            spmd(3, 2, total_physical_memory=3 * GIB),
            "1:ncpus=2:mpiprocs=2:ompthreads=1:mem=1536mb+1:ncpus=1:mpiprocs=1:ompthreads=1:mem=1536mb",
        ),
    ],
)
def test_chunks(job, select):
    assert Planned(job).select == select


@settings(max_examples=150)
@given(
    st.integers(1, 12),
    st.none() | st.integers(1, 5),
    st.integers(1, 3),
    st.none() | st.integers(1, 4),
    st.none() | st.integers(1, 40),
)
def test_the_chunks_add_up_to_the_plan(processes, per_host, threads, nodes, cpus):
    planned = Planned(spmd(processes, per_host, threads, total_resource_count=nodes, total_cpu_count=cpus))
    if planned.faults:
        assert "cannot hold" in planned.faults
        return
    shape, chunks = planned.plan.shape, planned_chunks(planned.plan)
    hosts = [chunk for chunk in chunks for _ in range(chunk.count)]

    assert (len(hosts), sum(host.cpus for host in hosts)) == (shape.nodes.least, shape.total_cpus)
    assert sum(host.processes for host in hosts[:processes]) >= processes
    assert sum(host.processes for host in hosts) < processes + len(hosts)
    if cpus is None:
        assert all(host.cpus >= host.processes * threads for host in hosts)


@pytest.mark.parametrize(("style", "memory"), [("node", ":mem=2048mb"), ("cpu", ":mem=2048mb"), ("none", "")])
def test_memory_styles(style, memory):
    planned = Planned(plain(individual_cpu_count=4, individual_physical_memory=2 * GIB), memory_style=style)

    assert planned.select == f"1:ncpus=4:mpiprocs=4:ompthreads=4{memory}"


def test_the_type_of_a_gpu_is_the_sites_resource():
    job = plain(individual_gpu_count=2, gpu_type="a100")

    assert Planned(job, features={"a100": "gpu_model=a100"}).select.endswith(":ngpus=2:gpu_model=a100")
    assert "[features]" in Planned(job).faults


def test_candidates_that_are_free_come_first():
    planned = Planned(plain(candidate_hosts=["NODE1", "node3"], individual_cpu_count=16))

    assert planned.select.endswith(":host=node3")
    assert planned.entry("HostName").fate is Fate.ADJUSTED


def test_candidates_are_kept_to_when_pbs_cannot_be_asked():
    job = plain(candidate_hosts=["a", "b", "c"], total_resource_count=2)

    planned = Planned(job, backend(pbsnodes=error("pbsnodes -a -F json")))

    assert re.findall(r"host=(\w+)", planned.select) == ["a", "b"]


def test_a_job_wide_request_has_no_chunks():
    one = Planned(plain(individual_cpu_count=4, individual_physical_memory=GIB), **JOB_WIDE)
    three = Planned(load(CASES / "hybrid-spmd.jsdl"), **JOB_WIDE)

    assert [option for option in one.options if option.startswith("-l")] == ["-l ncpus=4", "-l mem=1024mb"]
    assert three.options[1:3] == ["-l ncpus=48", "-l mem=6144mb"]
    assert (one.warned, three.warned) == (set(), {"Resources"})
    assert "set cpus under [nodes]" in Planned(spmd(4, 2), resource_style="job-wide").faults


@pytest.mark.parametrize(
    ("name", "legal"), [("a b/é:#", "a_b____"), ("9.x+-", "9.x+-"), ("n" * 300, "n" * 230)]
)
def test_any_name_becomes_a_legal_one(name, legal):
    planned = Planned(shell_job("true", name=name))

    assert planned.options[0] == f"-N {legal}"
    assert (planned.entry("JobName").fate is Fate.ADJUSTED) == (name != legal)


def test_queue_reservation_and_account():
    job = replace(plain(reservation="R7.head", queue="short"), projects=["a 'b' #c"])

    planned = Planned(job)

    assert {"-q R7", r"-A a\ \'b\'\ \#c"} <= set(planned.options)
    assert planned.warned == {"Queue"}


@pytest.mark.parametrize(
    ("job", "element", "fate"),
    [
        (plain(qos="high"), "QoS", Fate.REFUSED),
        (plain(queue="a,b"), "Queue", Fate.REFUSED),
        (plain(constraint="a|b"), "Constraint", Fate.REFUSED),
        (plain(constraint="ncpus=9"), "Constraint", Fate.REFUSED),
        (copies("true", malleable=True, resize_signal="USR1"), "ResizeSignal", Fate.REFUSED),
        (plain(threads_per_core=2), "ThreadsPerCore", Fate.UNCHECKED),
        (plain(individual_disk_space=GIB), "IndividualDiskSpace", Fate.UNCHECKED),
        (spmd(2, 2, gpus_per_process=1), "GPUsPerProcess", Fate.ADJUSTED),
        (spmd("actual", exclusive_execution=True), "ExclusiveExecution", Fate.ADJUSTED),
    ],
)
def test_what_pbs_cannot_honour_is_refused_or_warned_of(job, element, fate):
    report = Planned(job).report

    assert {entry.fate for entry in report.entries if entry.element == element} == {fate}
    assert [each.element for each in (*report.faults, *report.warnings)] == [element]


def test_options_of_the_document_come_before_those_of_the_site():
    job = plain(wall_time=60, scheduler_options=["-m abe", "-lfoo=a,b,bar=2", "-W depend=afterok:1.x", "-h"])

    planned = Planned(job, directives=["-m n", "-l walltime=9,storage=x+y", "-P p"])

    assert planned.options[-7:] == [
        *("-m abe", "-l foo=a,b", "-l bar=2", "-W depend=afterok:1.x", "-h"),
        *("-l storage=x+y", "-P p"),
    ]


@pytest.mark.parametrize(
    "option",
    [
        *(
            "-l select=9",
            "-l foo=1,NCPUS=9",
            "-lnodes=2:ppn=2",
            "-l max_walltime=9",
            "-l mem=1gb",
            "-q other",
        ),
        *(
            "-J 1-9",
            "-V",
            "-v A=b",
            "-o x",
            "-I",
            "-W block=true",
            "-W Output_Path=x",
            "-h -J 1-9",
            "-m abe -l select=9",
            "-m abe -b 3",
            "-P 'a -m b'",
            "--nodes=2",
        ),
    ],
)
def test_an_option_that_clashes_or_hides_another_is_refused(option):
    job = plain(wall_time=60, queue="short", scheduler_options=[option])

    assert [fault.element for fault in Planned(job).report.faults] == ["SchedulerOption"]


def test_a_sites_directive_cannot_change_the_shape():
    assert "change the site profile" in Planned(plain(), directives=["-l place=pack"]).faults


def test_a_line_may_hold_several_options():
    line = "-m abe -M me@example.org -p -5"
    options = ["-m abe", "-M me@example.org", "-p -5"]

    assert Planned(plain(scheduler_options=[line])).options[-3:] == options
    assert Planned(plain(), directives=[line]).options[-3:] == options
    assert Planned(plain(scheduler_options=["-m n"]), directives=[line]).options[-3:] == [
        "-m n",
        *options[1:],
    ]


@pytest.mark.parametrize(
    ("option", "setting", "element"),
    [
        ("-l walltime=9", "wall_time", "WallTime"),
        ("-q b", "queue", "Queue"),
        ("-A b", "account", "JobProject"),
    ],
)
def test_a_clash_with_a_default_names_it_and_the_element_to_use(option, setting, element):
    defaults = Defaults(queue="workq", account="a", wall_time=60)
    stated = replace(plain(scheduler_options=[option], queue="workq", wall_time=60), projects=["a"])

    (of_default,) = Planned(plain(scheduler_options=[option]), defaults=defaults).report.faults
    (of_element,) = Planned(stated, defaults=defaults).report.faults

    assert f"{setting} under [defaults]" in of_default.cause
    assert "[defaults]" not in of_element.cause
    assert element in of_default.mend
    assert element in of_element.mend


def test_the_wall_time_keeps_its_fate_and_says_that_pbs_can_cut_the_grace_short():
    job = plain(wall_time=90)
    limits = replace(job.application.limits, wall_time=60)

    planned = Planned(replace(job, application=replace(job.application, limits=limits)))

    longer, shorter = planned.entry("WallTime"), planned.entry("WallTimeLimit")
    assert (longer.fate, shorter.fate, planned.warned) == (Fate.ADJUSTED, Fate.SCRIPT, set())
    assert re.fullmatch("60 seconds: a shorter limit prevails; PBS .* grace short", longer.detail)
    assert re.fullmatch("TERM after 60 seconds, KILL 30 later; PBS .* grace short", shorter.detail)
    assert "-l walltime=00:01:00" in planned.options


def test_check_says_what_it_cannot_judge_of_a_job_wide_request():
    several = Planned(plain(total_resource_count=3), **JOB_WIDE).check()

    assert "whether PBS has hosts for it was not checked" in several
    assert "PBS has hosts for the job" not in several
    assert "PBS has hosts for the job" in Planned(plain(), **JOB_WIDE).check()
    with pytest.raises(Refused, match=r"ncpus=64, and .* 48 in all"):
        Planned(plain(total_resource_count=4), **JOB_WIDE).check()


@pytest.mark.parametrize(
    "planned",
    [lambda line: Planned(plain(scheduler_options=[line])), lambda line: Planned(plain(), directives=[line])],
    ids=["the document's", "the site's"],
)
def test_check_judges_the_queue_and_the_time_that_an_option_sets(planned):
    assert "limits of the queue short" in planned("-q short").check()
    assert "nothing was checked" in planned("-q short@other").check()
    with pytest.raises(Refused, match="no queue absent"):
        planned("-q absent").check()
    with pytest.raises(Refused, match="walltime=00:10:01"):
        planned("-q short -l walltime=00:10:01").check()


def test_check_takes_busy_hosts_for_hosts():
    job = plain(individual_cpu_count=16, total_resource_count=3)

    assert "within the limits of the queue workq" in Planned(job).check()


@pytest.mark.parametrize(
    ("resources", "words"),
    [
        ({"individual_cpu_count": 17}, "ncpus=17"),
        ({"total_resource_count": 4}, "only 3 "),
        ({"individual_physical_memory": 33 * GIB}, "mem=33792mb"),
        ({"individual_gpu_count": 1, "total_resource_count": 2}, "only 1 "),
        ({"constraint": "bigmem&gpu_model=a100"}, "bigmem=True"),
        ({"queue": "short", "wall_time": 601}, "walltime=00:10:01.*00:10:00"),
        ({"queue": "short", "total_resource_count": 3}, "nodect=3"),
        ({"queue": "short", "individual_physical_memory": 9 * GIB}, "8gb at most"),
        ({"queue": "closed"}, "takes no jobs"),
        ({"queue": "absent"}, "no queue absent"),
    ],
)
def test_check_names_what_could_never_be_had(resources, words):
    with pytest.raises(Refused, match=words):
        Planned(plain(**resources)).check()


def test_output_is_redirected_by_the_script_since_pbs_copies_its_own_late():
    script = Planned(shell_job("true", output="result.txt")).script(TICKET)

    assert re.findall(r"^#PBS -[oevV].*", script, re.MULTILINE) == ["#PBS -o ./", "#PBS -v JSDL_TOKEN=t0ken"]
    assert "result.txt" in script


def test_scripts_pass_shellcheck():
    jobs = [
        plain(rerunnable=True),
        load(CASES / "hybrid-spmd.jsdl"),
        spmd(7, 3, 2),
        spmd("actual", total_cpu_count=Range.between(2, 8)),
        copies("true", malleable=True),
    ]
    assert shellcheck(Planned(job).script(params) for job in jobs for params in (TICKET, None)) == ""
