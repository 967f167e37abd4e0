"""Settings that decide what is refused, and what is asked of the scheduler."""

import pytest

from jsdl_lrms import Application, Client, Fate, FileSystem, Job, Level, Parallel, Range, Refused, Resources

from ..support import shell_job

GIB = 2**30
FACTS = """
[nodes]
count = 4
cpus = 16
memory = "32G"
virtual_memory = "64G"
disk = "100G"
gpus = 0
cpu_speed = 2_000_000_000
network_bandwidth = 1_000_000_000
operating_system = "Linux"
operating_system_version = "9.4"
architecture = "x86_64"
[queues]
short = { max_wall_time = "10m", max_nodes = 2 }
gpu.nodes.gpus = 2
[file_systems]
S = { mount_point = "/tmp", type = "temporary" }
"""


@pytest.fixture
def client(profile):
    return lambda text: Client("slurm", site=profile(text))


def asking(**resources):
    return shell_job("true", Resources(**resources))


@pytest.mark.parametrize(
    ("queue", "name", "most", "beyond", "element"),
    [
        ("short", "wall_time", 600, 601, "WallTime"),
        ("short", "total_resource_count", 2, 3, "TotalResourceCount"),
        (None, "total_resource_count", 4, 5, "TotalResourceCount"),
        ("gpu", "individual_cpu_count", 16, 17, "IndividualCPUCount"),
        ("unlisted", "individual_physical_memory", 32 * GIB, 33 * GIB, "IndividualPhysicalMemory"),
        (None, "individual_virtual_memory", 64 * GIB, 65 * GIB, "IndividualVirtualMemory"),
        (None, "individual_disk_space", 100 * GIB, 101 * GIB, "IndividualDiskSpace"),
        (None, "individual_gpu_count", None, 1, "IndividualGPUCount"),
        ("gpu", "individual_gpu_count", 2, 3, "IndividualGPUCount"),
        (None, "individual_cpu_speed", Range.at_least(2e9), Range.at_least(3e9), "IndividualCPUSpeed"),
        (None, "individual_network_bandwidth", 1e9, Range.at_least(2e9), "IndividualNetworkBandwidth"),
        (None, "operating_system", "LINUX", "AIX", "OperatingSystemName"),
        (None, "cpu_architecture", "x86", "arm", "CPUArchitectureName"),
        (
            None,
            "file_systems",
            [FileSystem(name="S", type="temporary")],
            [FileSystem(name="S", type="normal")],
            "FileSystemType",
        ),
    ],
)
def test_a_job_is_refused_just_beyond_what_the_site_has(client, queue, name, most, beyond, element):
    site = client(FACTS)
    assert site.explain(asking(queue=queue, **{name: most}), strict=True).faults == ()
    assert [fault.element for fault in site.explain(asking(queue=queue, **{name: beyond})).faults] == [
        element
    ]


def test_the_call_outranks_the_document_which_outranks_the_defaults(client):
    site = client('[defaults]\nqueue = "a"\naccount = "b"\nqos = "c"\nwall_time = "1h"')

    def asked(job, **call):
        return {line.removeprefix("#SBATCH ") for line in site.script(job, **call).splitlines()}

    own = asking(queue="d", qos="e", wall_time=60)
    assert {"--partition=a", "--account=b", "--qos=c", "--time=0-01:00:00"} <= asked(asking())
    assert {"--partition=d", "--qos=e", "--time=0-00:01:00"} <= asked(own)
    assert {"--partition=f", "--account=g"} <= asked(own, queue="f", account="g")


def test_the_default_wall_time_shrinks_to_the_queues_limit(client):
    site = client(f'defaults.wall_time = "2h"\n{FACTS}')
    assert "--time=0-00:10:00\n" in site.script(asking(queue="short"))


def test_hardware_threads_count_where_the_site_says_so(client):
    site = client(f"defaults.threads_per_core = 2\n{FACTS}")
    assert "--threads-per-core=2\n" in site.script(asking(individual_cpu_count=32))
    assert site.explain(asking(individual_cpu_count=33)).faults


def test_a_queue_that_is_nearly_a_listed_one_draws_a_warning(client):
    report = client(FACTS).explain(asking(queue="shrot"))
    assert not report.faults
    assert [warning.mend for warning in report.warnings] == ["did you mean short?"]


def test_a_site_that_takes_no_memory_request_says_so(client):
    (warning,) = client('memory_style = "none"').explain(asking(individual_physical_memory=GIB)).warnings
    assert warning.element == "IndividualPhysicalMemory"


def test_cpu_time_is_wall_time_only_where_the_site_says_so(client):
    job = asking(total_cpu_count=4, total_cpu_time=1200)
    assert "--time=" not in client("").script(job)
    site = client("cpu_time_is_wall_time = true")
    assert "--time=0-00:05:00\n" in site.script(job)
    assert {entry.element: entry.fate for entry in site.explain(job).entries}["TotalCPUTime"] is Fate.ADJUSTED


@pytest.mark.parametrize(
    ("text", "nodes"), [("", "2-8"), ("range_cap = 2", "2-4"), ("nodes.count = 3", "2-3")]
)
def test_a_range_with_no_top_is_capped(client, on_sandbox, text, nodes):
    parallel = Parallel(type="mpi", levels=[Level(parallelism=Range.at_least(2))])
    job = Job(
        application=Application(executable="a", parallel=parallel),
        resources=Resources(individual_cpu_count=1),
    )
    assert f"--nodes={nodes}\n" in client(text).script(job)


def test_a_sites_directive_yields_to_the_job_and_cannot_change_its_shape(client):
    script = client('directives = ["--partition=a", "--nice=5"]').script(asking(queue="b"))
    assert "--nice=5\n" in script
    assert "--partition=a" not in script
    assert "--nodes=2" in client('directives = ["--nodes=2"]').explain(asking()).faults[0].cause


def test_a_directive_may_hold_several_options(client):
    script = client('directives = ["--mail-user=me --mail-type END"]').script(asking())
    assert "#SBATCH --mail-user=me\n#SBATCH --mail-type=END\n" in script


@pytest.mark.parametrize(
    ("option", "setting", "element"),
    [("--time=5", "wall_time", "WallTime"), ("--part=b", "queue", "Queue"), ("--qos=b", "qos", "QoS")],
)
def test_a_clash_with_a_default_names_it_and_the_element_to_use(client, option, setting, element):
    site = client('defaults = { queue = "a", qos = "a", wall_time = "1h" }\nqueues.a.max_wall_time = "10m"')
    (fault,) = site.explain(asking(scheduler_options=[option])).faults
    assert f"{setting} under [defaults]" in fault.cause
    assert element in fault.mend


@pytest.fixture
def header(tmp_path):
    """The site's own header, in the folder `parts`."""
    (tmp_path / "parts/scheduler").mkdir(parents=True)
    return tmp_path / "parts/scheduler/header.sh.j2"


def test_a_template_saved_on_windows_means_the_same(client, header):
    header.write_text("#SBATCH --nice\n", encoding="utf-8-sig", newline="\r\n")
    assert "\n#SBATCH --nice\n" in client('templates = "parts"').script(asking())


@pytest.mark.parametrize("text", [b"{% if %}", b"{{ absent }}", b"{{ 1 / 0 }}", b"\xff"])
def test_a_broken_template_is_refused(client, header, text):
    header.write_bytes(text)
    with pytest.raises(Refused, match="template"):
        client('templates = "parts"').script(asking())
