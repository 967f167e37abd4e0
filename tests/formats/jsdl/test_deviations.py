"""The deviations found in published documents, beyond those of test_documents.py."""

import pytest

from jsdl_lrms import loads

from ...support import document, exact, posix, spmd_xml
from .planning import report, script

PLAIN = document(posix())
CPUS = exact("TotalCPUCount", 2)
STAGED = document(
    posix(),
    rest="<DataStaging><FileName>f</FileName><FilesystemName>HOME</FilesystemName>"
    "<CreationFlag>overwrite</CreationFlag><Source><URI>file:///f</URI></Source></DataStaging>",
)


@pytest.mark.parametrize(
    ("deviant", "standard", "warning"),
    [
        (document(posix() + CPUS), document(posix(), CPUS), "outside Resources"),
        (document(posix(), "<TotalCPUCount>2</TotalCPUCount>"), document(posix(), CPUS), "bare number"),
        (document(posix(), CPUS.replace("Exact", "exact")), document(posix(), CPUS), "is spelled exact"),
        (document(posix("<posix:Input> </posix:Input>")), PLAIN, "read as absent"),
        (document(posix(), identification="<JobProject/>"), PLAIN, "read as absent"),
        (document(posix(), "<CandidateHosts><HostName/></CandidateHosts>"), PLAIN, "read as absent"),
        (document(posix(), "<CandidateHosts/>"), PLAIN, "names no host"),
        (document(spmd_xml("<spmd:ThreadsPerProcess/>")), document(spmd_xml()), "read as absent"),
        (
            document(spmd_xml('<spmd:NumberOfProcesses xsi:nil="true"/>')),
            document(spmd_xml()),
            "read as absent",
        ),
        (
            PLAIN.replace("<posix:Executable>", '<posix:Executable template="t">'),
            PLAIN,
            "template is not known",
        ),
        (
            PLAIN.replace("<JobDescription>", '<JobDescription><v:Note xmlns:v="urn:v"/>'),
            PLAIN,
            "out of order",
        ),
        (STAGED.replace("<CreationFlag>overwrite</CreationFlag>", ""), STAGED, "no CreationFlag"),
        (STAGED.replace("overwrite", "Overwrite"), STAGED, "wrong letter case"),
        (STAGED.replace("FilesystemName", "FileSystemName"), STAGED, "is spelled FileSystemName"),
        (STAGED.replace("<URI>", '<URI xmlns="">'), STAGED, "no namespace"),
    ],
    ids=lambda value: "" if "<" in value else value,
)
def test_it_is_read_with_a_warning_and_refused_when_strict(deviant, standard, warning):
    assert loads(deviant) == loads(standard, strict=True)
    assert not report(deviant).faults
    assert any(warning in each.cause for each in report(deviant).warnings)
    assert any(warning in each.cause for each in report(deviant, strict=True).faults)


@pytest.mark.parametrize(
    ("xml", "element", "cause"),
    [
        (document(posix() + CPUS, CPUS), "TotalCPUCount", "only one"),
        (document(spmd_xml("<spmd:NumberOfProcesses/>")), "NumberOfProcesses", "is empty"),
        (
            document(posix(), "<CandidateHost>a</CandidateHost>"),
            "CandidateHost",
            "did you mean CandidateHosts?",
        ),
        (STAGED.replace("<FileName>f</FileName>", ""), "DataStaging", "no FileName"),
        (STAGED.replace(">HOME<", ">$DIR/a<"), "FilesystemName", "not a plain name"),
        (f"<Message>{CPUS}{PLAIN}</Message>", "TotalCPUCount", "may be a requirement"),
    ],
    ids=range(6),
)
def test_what_has_no_plain_meaning_is_refused(xml, element, cause):
    (fault,) = report(xml).faults
    assert (fault.element, cause in str(fault)) == (element, True)


def test_what_a_wrapper_holds_is_reported_but_not_shown():
    told = report(f"<Envelope><Header><Token>secret</Token></Header><Body>{PLAIN}</Body></Envelope>")
    assert [(entry.element, entry.fate) for entry in told.entries[:1]] == [("Header", "informational")]
    assert not told.faults
    assert "secret" not in repr(told)


def test_an_accent_gives_the_same_job_name_composed_or_not():
    xml = document(posix(), identification="<JobName>he\u0301llo</JobName>")
    assert '--job-name="h\u00e9llo"' in script(xml)


def test_ignoring_a_near_miss_draws_a_warning():
    xml = document(posix(), exact("TotalCPUCount", 1))
    (warning,) = report(xml, ignore=["TotalCPUCont"]).warnings
    assert (warning.line, warning.mend) == (4, "did you mean TotalCPUCount?")
    assert not report(xml, ignore=["RunTimeEnvironment"]).warnings
    assert not report(xml, ignore=["TotalCPUCount", "TotalCPUTime"]).warnings


@pytest.mark.parametrize("blank_lines", [3, 65_531, 70_000])
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16", "\n")]
)
def test_lines_are_counted_however_a_file_was_saved(encoding, newline, blank_lines):
    # In UTF-16, this character holds a line feed's byte.
    name = "<JobName>\u4e0a</JobName>" + "\n" * blank_lines
    unknown = "<A/>\n\n<!-- a\ncomment --><B>\n\n<b/></B><C/>"
    xml = document(posix(), unknown, name).replace("\n", newline).encode(encoding)
    lines = {fault.element: fault.line - blank_lines for fault in report(xml).faults}
    assert lines == {"A": 4, "B": 7, "C": 9}
