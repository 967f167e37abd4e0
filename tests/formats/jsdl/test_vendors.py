import pytest

from jsdl_lrms import loads

from ...support import exact, posix, spmd_xml
from .planning import planned, report, script
from .vendors import DECLARED, MPI, QUEUE, job, request, staging, wallclock


def ours(name, value):
    return f"<lrms:{name}>{value}</lrms:{name}>"


TARGET = "<Target><URI>file:///f</URI></Target>"
MINUTE = "<posix:WallTimeLimit>60</posix:WallTimeLimit>"


@pytest.mark.parametrize(
    ("vendors", "standard", "name", "option"),
    [
        (request("Queue", "fast"), ours("Queue", "fast"), "ResourceRequest", "--partition=fast"),
        (request("qos", " high "), ours("QoS", "high"), "ResourceRequest", "--qos=high"),
        (request("Reservation", "r"), ours("Reservation", "r"), "ResourceRequest", "--reservation=r"),
        (request("NodeConstraints", "ib"), ours("Constraint", "ib"), "ResourceRequest", "--constraint=ib"),
        (request("Runtime", 120), ours("WallTime", 120), "ResourceRequest", "--time=0-00:02:00"),
        (request("Nodes", 2), exact("TotalResourceCount", 2), "ResourceRequest", "--nodes=2"),
        (request("CPUsPerNode", 3), exact("IndividualCPUCount", 3), "ResourceRequest", "--ntasks-per-node=3"),
        (request("GPUsPerNode", 2), ours("IndividualGPUCount", 2), "ResourceRequest", "--gres=gpu:2"),
        (
            request("Exclusive", 1),
            "<ExclusiveExecution>1</ExclusiveExecution>",
            "ResourceRequest",
            "--exclusive",
        ),
        (QUEUE, ours("Queue", "fast"), "QueueName", "--partition=fast"),
        (
            f"<arc:CandidateTarget>{QUEUE}</arc:CandidateTarget>",
            ours("Queue", "fast"),
            "QueueName",
            "--partition=fast",
        ),
        (
            wallclock("UpperBoundedRange", "120.0"),
            ours("WallTime", 120),
            "WallclockTime",
            "--time=0-00:02:00",
        ),
        (wallclock("LowerBoundedRange", 119.5), ours("WallTime", 120), "WallclockTime", "--time=0-00:02:00"),
        (
            wallclock("UpperBoundedRange", 121, ' exclusiveBound="true"'),
            ours("WallTime", 120),
            "WallclockTime",
            "--time=0-00:02:00",
        ),
        (exact("genii:GPUCountPerNode", 2), ours("IndividualGPUCount", 2), "GPUCountPerNode", "--gres=gpu:2"),
    ],
)
def test_a_vendors_resource_is_the_standard_one_under_its_own_name(vendors, standard, name, option):
    assert loads(job(None, vendors), strict=True) == loads(job(None, standard))
    assert loads(job(None, standard + vendors)) == loads(job(None, standard))
    _, entry = report(job(None, vendors)).entries
    assert (entry.element, entry.line) == (name, 4)
    assert entry.detail.startswith("read as ")
    assert f"#SBATCH {option}\n" in script(job(None, vendors))


def test_a_requested_project_is_the_account():
    assert "#SBATCH --account=p1\n" in script(job(None, request("Project", "p1")))


def test_an_mpi_application_is_an_spmd_one():
    xml = job(MPI.format("<mpi:ProcessorCount>8</mpi:ProcessorCount>"))
    assert loads(xml, strict=True) == loads(
        job(spmd_xml("<spmd:NumberOfProcesses>8</spmd:NumberOfProcesses>"))
    )
    options = {entry.element: entry.options for entry in report(xml).entries}
    assert options == {"MPIApplication": (), "Executable": (), "ProcessorCount": ("--ntasks=8",)}


def test_a_module_among_the_posix_elements_loads_after_ours():
    xml = job(posix("<posix:Module>fftw/3</posix:Module><posix:Module/>"), ours("Module", "gcc"))
    assert loads(xml).resources.modules == ("gcc", "fftw/3")
    assert [each.line for each in report(xml).entries if each.element == "Module"] == [3, 3, 4]
    assert {fault.element for fault in report(xml, strict=True).faults} == {"Module"}


def test_inline_data_is_the_files_content():
    xml = job(rest=staging("<Source><URI>inline://x</URI></Source><u:InlineData>a\nb</u:InlineData>"))
    assert [(e.line, e.fate) for e in report(xml).entries if e.element == "InlineData"] == [
        (5, "enforced by the script")
    ]
    assert [upload.content for upload in planned(xml).plan.uploads] == [b"a\nb"]


@pytest.mark.parametrize(
    ("xml", "element", "line", "cause"),
    [
        (
            job(None, ours("Queue", "slow") + QUEUE),
            "QueueName",
            4,
            "says fast for Queue, but Queue says slow",
        ),
        (
            job(None, QUEUE + request("Queue", "slow")),
            "ResourceRequest",
            4,
            "the QueueName of line 4 says fast",
        ),
        (job(None, request("Project", "a"), "<JobProject>b</JobProject>"), "ResourceRequest", 4, "says b"),
        (job(None, exact("TotalCPUCount", 2) + request("TotalCPUs", 4)), "ResourceRequest", 4, "says 2"),
        (job(posix(MINUTE), wallclock("Exact", 90)), "WallclockTime", 4, "WallTimeLimit says 60"),
        (job(None, wallclock("Exact", 0.5)), "WallclockTime", 4, "no whole number"),
        (job(None, wallclock("Exact", "1e30")), "WallclockTime", 4, "above the limit"),
        (job(None, request("Licences", 2)), "ResourceRequest", 4, "pass --ignore Licences"),
        (job(None, request("Queu", "a")), "ResourceRequest", 4, "did you mean Queue?"),
        (job(None, request("Nodes", "many")), "ResourceRequest", 4, "not a number"),
        (job(None, "<u:ResourceRequest/>"), "ResourceRequest", 4, "both a Name and a Value"),
        (job(None, '<arc:QueueName require="ne">a</arc:QueueName>'), "QueueName", 4, "excludes a queue"),
        (job(None, "<arc:CandidateTarget><arc:HostName/></arc:CandidateTarget>"), "HostName", 4, "of ARC"),
        (job(None, "<arc:RunTimeEnvironment/>"), "RunTimeEnvironment", 4, "may be a requirement"),
        (job(None, "<genii:GPUMemoryPerNode/>"), "GPUMemoryPerNode", 4, "of Genesis II"),
        (job(rest="<arc:ProcessingStartTime/>"), "ProcessingStartTime", 5, "may be a requirement"),
        (job(rest=QUEUE), "QueueName", 5, "may be a requirement"),
        (job(posix() + "<u:UserPreCommand/>"), "UserPreCommand", 3, "of UNICORE"),
        (job(MPI.format("")), "MPIApplication", 3, "no ProcessorCount"),
        (job(posix() + MPI.format("")), "MPIApplication", 3, "only one"),
        (
            job(rest=staging(f"{TARGET}<HandleAsArchive>true</HandleAsArchive>")),
            "HandleAsArchive",
            5,
            "may be",
        ),
        (job(posix("<posix:Module>a;b</posix:Module>"), ours("Module", "gcc")), "Module", 3, "not the name"),
    ],
)
def test_a_vendors_element_that_clashes_or_is_not_plain_is_refused_by_name(xml, element, line, cause):
    (fault,) = report(xml).faults
    assert (fault.element, fault.line) == (element, line)
    assert cause in str(fault)


def test_one_request_can_be_ignored_by_its_name():
    told = report(job(None, request("Licences", 2) + request("Queue", "a")), ignore=["Licences"])
    assert (told.faults, told.warnings) == ((), ())
    assert [entry.fate for entry in told.entries[1:]] == ["informational", "enforced by the scheduler"]


@pytest.mark.parametrize(
    ("xml", "element"),
    [
        (job(posix("<posix:Email>a@example.org</posix:Email>")), "Email"),
        (job(rest="<arc:LocalLogging><arc:Directory>d</arc:Directory></arc:LocalLogging>"), "LocalLogging"),
        (job(rest=staging(f"{TARGET}<HandleAsArchive>false</HandleAsArchive>")), "HandleAsArchive"),
        (job(rest=staging(f"{TARGET}<AlwaysStageOut>true</AlwaysStageOut>")), "AlwaysStageOut"),
        (job(rest=staging(f"{TARGET}<saga:Sandbox>true</saga:Sandbox>")), "Sandbox"),
    ],
)
def test_a_vendors_element_that_asks_for_nothing_is_a_warning(xml, element):
    told = report(xml)
    assert (told.faults, [warning.element for warning in told.warnings]) == ((), [element])
    assert [entry.fate for entry in told.entries if entry.element == element] == ["informational"]


@pytest.mark.parametrize(
    ("count", "program", "refused"), [(7, "a", True), (1, "a@{INDEX}", True), (1, "a", False)]
)
def test_a_collection_is_not_run_as_one_job_unless_it_is_one(count, program, refused):
    about = f'<saga:About><saga:Parametric count="{count}"/></saga:About>'
    xml = f"<saga:All {DECLARED}>{about}<saga:Job>{job(posix(executable=program))}</saga:Job></saga:All>"
    assert ["holds Parametric" in fault.cause for fault in report(xml).faults] == [True] * refused


def test_the_planner_names_a_vendors_element_in_a_contradiction():
    counts = request("CPUsPerNode", 2) + exact("TotalCPUCount", 3)
    assert ("ResourceRequest", 4) in {
        (fault.element, fault.line) for fault in report(job(None, counts)).faults
    }
