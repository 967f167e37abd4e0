import pytest

from jsdl_lrms import Application, Client, InFileSystem, Level, Parallel, Range, Refused, Spmd, load, loads

from ...support import PROJECT, document, exact, posix, spmd_xml

HYBRID = (PROJECT / "examples/hybrid.jsdl").read_text()
PLAIN = document(posix("<posix:Output>out</posix:Output>"), exact("TotalCPUCount", 1))


def faults(xml, **options):
    with pytest.raises(Refused) as refused:
        loads(xml, **options)
    return refused.value.faults


def test_paths_are_trimmed_but_arguments_and_variables_are_not():
    application = loads(
        document(
            posix(
                "<posix:Argument> a\n b </posix:Argument><posix:Argument/><posix:Input>\n in\n</posix:Input>"
                '<posix:Output filesystemName="HOME"> out </posix:Output>'
                '<posix:Environment name="A"> $B </posix:Environment>',
                executable="\n  a.out\n",
            )
        )
    ).application
    assert application == Application(
        executable="a.out",
        arguments=[" a\n b ", ""],
        input="in",
        output=InFileSystem("HOME", "out"),
        environment={"A": " $B "},
    )


def test_the_hpc_profile_says_the_same_as_posix():
    children = (
        "<p:Executable>a</p:Executable><p:Argument>b</p:Argument><p:WorkingDirectory>/w</p:WorkingDirectory>"
    )
    children += '<p:Environment name="A">1</p:Environment>'
    profile = f"<p:HPCProfileApplication>{children}</p:HPCProfileApplication>".replace("p:", "hpcpa:")
    plain = f"<p:POSIXApplication>{children}</p:POSIXApplication>".replace("p:", "posix:")
    assert loads(document(profile), strict=True) == loads(document(plain), strict=True)


@pytest.mark.parametrize(
    "attributes", ['actualtotalcpucount="true" xsi:nil="true"', 'actualTotalCPUCount="true"']
)
def test_an_actual_count_is_read_in_both_spellings(attributes):
    job = loads(document(spmd_xml(f"<spmd:NumberOfProcesses {attributes}/>")), strict=True)
    assert job.application.spmd == Spmd(variation="MPI", processes="actual")


def levels(*descriptions, count=None):
    body = f"<par:ApplType> mpi </par:ApplType><par:Levels>{count or len(descriptions)}</par:Levels>"
    body += "".join(f"<par:LevelDescription {each}</par:LevelDescription>" for each in descriptions)
    return f"{posix()}<par:ParallelApplication>{body}</par:ParallelApplication>"


def test_levels_are_ordered_by_their_numbers():
    xml = document(
        levels(
            f'level="2" malleable="true">{exact("par:Parallelism", 4)}',
            "><par:Topology>power2</par:Topology>",
        )
    )
    expected = [Level(topology="power2"), Level(parallelism=Range.exact(4), malleable=True)]
    assert loads(xml, strict=True).application.parallel == Parallel(type="mpi", levels=expected)


def moved_out_of_application(xml):
    return xml.replace("<Application>", "").replace("</Application>", "")


@pytest.mark.parametrize(
    ("deviant", "warning"),
    [
        (
            PLAIN.replace("<posix:Output>out</posix:Output>", "").replace(
                "<posix:Executable>", "<posix:Output>out</posix:Output><posix:Executable>"
            ),
            "out of order",
        ),
        (PLAIN.replace("TotalCPUCount", "totalcpucount"), "is spelled totalcpucount"),
        (PLAIN.replace("ggf.org/jsdl/2005/11/jsdl-posix", "ogf.org/jsdl/2005/11/jsdl-posix"), "put it in"),
        (PLAIN.replace("posix:Output", "Output"), "put it in"),
        (PLAIN.replace('xmlns="http://schemas.ggf.org/jsdl/2005/11/jsdl"', ""), "no namespace"),
        (f'<w:Job xmlns:w="urn:other">{PLAIN}</w:Job>', "wrapped in Job"),
        (moved_out_of_application(PLAIN), "outside Application"),
    ],
)
def test_a_deviation_with_a_plain_meaning_is_a_warning_unless_strict(deviant, warning):
    job = loads(deviant)
    assert job == loads(PLAIN, strict=True)
    assert any(warning in str(each) for each in Client("slurm").explain(job).warnings)
    assert any(warning in str(each) for each in faults(deviant, strict=True))


@pytest.mark.parametrize(
    ("child", "warning"),
    [
        ("<hpcpa:WorkingDirectory>here</hpcpa:WorkingDirectory>", "is relative"),
        ('<hpcpa:Environment name="A"/>', "is empty"),
    ],
)
def test_what_the_hpc_profile_forbids_is_a_warning(child, warning):
    xml = document(
        f"<hpcpa:HPCProfileApplication><hpcpa:Executable>a</hpcpa:Executable>{child}"
        "</hpcpa:HPCProfileApplication>"
    )
    (only,) = Client("slurm").explain(loads(xml)).warnings
    assert warning in only.cause


TEMPORAL = '<t:Deadline xmlns:t="urn:any">5</t:Deadline>'
BOTH_ACTUAL = '<spmd:NumberOfProcesses actualTotalCPUCount="true"/>'
BOTH_ACTUAL += '<spmd:ThreadsPerProcess actualIndividualCPUCount="true"/>'


@pytest.mark.parametrize(
    ("xml", "element", "line", "cause"),
    [
        (document(posix() + posix()), "POSIXApplication", 3, "only one"),
        (document(posix() + spmd_xml()), "SPMDApplication", 3, "only one"),
        (document(posix(), exact("TotalCPUCount", 1) * 2), "TotalCPUCount", 4, "only one"),
        (document("<spmd:SPMDApplication/>"), "SPMDApplication", 3, "no SPMDVariation"),
        (
            document(
                spmd_xml('<spmd:NumberOfProcesses actualTotalCPUCount="true">2</spmd:NumberOfProcesses>')
            ),
            "NumberOfProcesses",
            3,
            "both a value",
        ),
        (document(spmd_xml(BOTH_ACTUAL)), "ThreadsPerProcess", 3, "cannot stand beside"),
        *(
            (
                document(spmd_xml(f"<spmd:ProcessesPerHost>{n}</spmd:ProcessesPerHost>")),
                "ProcessesPerHost",
                3,
                "whole number",
            )
            for n in ("2.5", "0", "-1", "-INF")
        ),
        (
            document(spmd_xml("<spmd:ProcessesPerHost>1e999</spmd:ProcessesPerHost>")),
            "ProcessesPerHost",
            3,
            "above the limit",
        ),
        (document(posix(executable=" ")), "Executable", 3, "is empty"),
        (document(posix("<posix:Argument>a<b/></posix:Argument>")), "Argument", 3, "where text belongs"),
        (document(posix("<posix:Environment>1</posix:Environment>")), "Environment", 3, "name is missing"),
        (
            document(
                posix(
                    '<posix:Environment name="A">1</posix:Environment>'
                    '<posix:Environment name="A">2</posix:Environment>'
                )
            ),
            "Environment",
            3,
            "twice",
        ),
        (document(posix(), "<lrms:Queue>a\nb</lrms:Queue>"), "Queue", 4, "line break"),
        (document(posix(), "<lrms:WallTime>1:30</lrms:WallTime>"), "WallTime", 4, "in seconds"),
        (document(posix(), "<lrms:Wrapper>env 'A</lrms:Wrapper>"), "Wrapper", 4, "cannot be split"),
        (document(posix(), "<lrms:Binding>core</lrms:Binding>"), "Binding", 4, "did you mean cores?"),
        (
            document(posix(), "<ExclusiveExecution>yes</ExclusiveExecution>"),
            "ExclusiveExecution",
            4,
            "neither true",
        ),
        (document(posix(), exact("TotalCPUCont", 1)), "TotalCPUCont", 4, "did you mean TotalCPUCount?"),
        (document(posix(), '<v:Queue xmlns:v="urn:vendor">a</v:Queue>'), "Queue", 4, "unknown namespace"),
        (document(posix(), rest="<lrms:WallTime>5</lrms:WallTime>"), "WallTime", 5, "may be a requirement"),
        (
            document(posix(), rest=f"<Resource>{exact('TotalCPUCount', 2)}</Resource>"),
            "Resource",
            5,
            "did you mean Resources?",
        ),
        (document(posix(), rest="<DataStaging/>"), "DataStaging", 5, "has no FileName"),
        (
            PLAIN.replace("</JobDefinition>", '<s:Sweep xmlns:s="urn:any"/></JobDefinition>'),
            "Sweep",
            5,
            "unknown namespace",
        ),
        (
            PLAIN.replace("</JobDefinition>", "<JobDescription/></JobDefinition>"),
            "JobDescription",
            5,
            "only one",
        ),
        (document(levels(">", count=2)), "Levels", 3, "says 2"),
        (document(levels(">", ">", count=1)), "LevelDescription", 3, "described twice"),
    ],
)
def test_a_fault_is_named_with_its_line(xml, element, line, cause):
    (fault,) = faults(xml)
    assert (fault.element, fault.line) == (element, line)
    assert cause in str(fault)


def test_an_ignored_element_is_reported_and_has_no_effect():
    job = loads(
        document(posix(), TEMPORAL + exact("TotalCPUCount", 9)), ignore=["t:Deadline", "totalcpucount"]
    )
    entries = Client("slurm").explain(job).entries
    assert job.resources.total_cpu_count is None
    assert [(e.element, e.fate, e.detail) for e in entries[1:]] == [
        (name, "informational", "ignored, as asked") for name in ("Deadline", "TotalCPUCount")
    ]


def test_an_unknown_element_that_cannot_be_a_requirement_is_a_warning():
    job = loads(document(posix(), identification='<v:Owner xmlns:v="urn:vendor">me</v:Owner>'), strict=True)
    (warning,) = Client("slurm").explain(job).warnings
    assert (warning.element, warning.line) == ("Owner", 2)


NAMED = HYBRID.replace("hybrid hello", "h\u00e9llo")


@pytest.mark.parametrize(
    "saved",
    [
        NAMED.encode("utf-8-sig"),
        NAMED.replace("UTF-8", "UTF-16").encode("utf-16"),
        NAMED.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        NAMED.replace("\n", "\r\n").encode(),
        NAMED.replace(">300<", ">3<!-- a comment -->00<").replace(">hello<", "><![CDATA[hello]]><").encode(),
        NAMED.replace("posix:", "p:").replace("xmlns:posix", "xmlns:p").encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved, tmp_path):
    (tmp_path / "job").write_bytes(saved)
    assert load(tmp_path / "job", strict=True) == loads(NAMED)
    assert loads(saved).name == "h\u00e9llo"


@pytest.mark.parametrize(
    ("xml", "line", "cause"),
    [
        ("", 1, "not well-formed"),
        (PLAIN.replace("</Resources>", ""), 5, "not well-formed"),
        (NAMED.encode("latin-1"), 8, "not well-formed"),
        ("<html/>", 1, "not a JSDL document"),
        ('<jobDefinition xmlns="urn:another-language"/>', 1, "not a JSDL document"),
        (f"<all>{PLAIN}{PLAIN}</all>", 6, "the second"),
        ('<!DOCTYPE a [<!ENTITY b SYSTEM "secret">]>' + document(posix(executable="&b;")), 1, "DOCTYPE"),
        (" " * 5 * 2**20, 1, "larger than the limit"),
    ],
    ids=range(8),
)
def test_what_is_no_jsdl_document_is_refused(xml, line, cause):
    (fault,) = faults(xml)
    assert (fault.line, cause in fault.cause) == (line, True)
