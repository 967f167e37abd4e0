"""Reading, writing and planning, with no job run."""

from dataclasses import replace

import pytest
from lxml import etree

from jsdl_lrms import Client, DataStaging, Fate, Refused, Resources, dumps, loads
from jsdl_lrms.backends.slurm.backend import Slurm
from jsdl_lrms.compile.compiler import Compiler
from jsdl_lrms.model.overrides import Overrides
from jsdl_lrms.model.site import Scheme, Site
from jsdl_lrms.model.tracking import SubmitParams
from jsdl_lrms.transports.local import LocalTransport

from ...formats.jsdl.support import schema
from ...support import document, posix, reference
from ..support import shellcheck
from .support import AWKWARD, job

FULL = DataStaging(
    file_name=AWKWARD,
    file_system="HOME",
    creation_flag="append",
    delete_on_termination=True,
    source="ftp://example.org/a",
    target="file:///b",
    user_name="u",
    password=" p ",
)
EVERY = job(
    "true",
    FULL,
    DataStaging(file_name="a", source=b"\0\xff"),
    DataStaging(file_name="b", source="", target=""),
)


def test_what_is_written_is_read_back():
    assert loads(dumps(EVERY), strict=True) == EVERY


def test_what_is_written_is_valid():
    schema(reference("xsd", "jsdl.xsd")).assertValid(etree.fromstring(dumps(EVERY).encode()))


def test_every_child_has_a_fate():
    report = Client("slurm").explain(job("true", FULL))
    children = [
        "FileName",
        "FilesystemName",
        "CreationFlag",
        "DeleteOnTermination",
        "URI",
        "URI",
        "Credential",
    ]
    entries = [entry for entry in report.entries if entry.element in children]
    assert sorted((entry.element, entry.fate) for entry in entries) == [
        (name, Fate.SCRIPT) for name in sorted(children)
    ]


def test_no_creation_flag_is_a_deviation_that_means_overwrite():
    xml = document(posix(), rest="<DataStaging><FileName>a</FileName><Source/></DataStaging>")
    assert loads(xml).data_staging == (DataStaging(file_name="a", source="", creation_flag="overwrite"),)
    with pytest.raises(Refused, match="5: DataStaging: has no CreationFlag"):
        loads(xml, strict=True)


@pytest.mark.parametrize(
    ("fields", "profile", "element", "cause"),
    [
        ({"file_name": "a/../../b"}, "", "FileName", "outside the working directory"),
        ({"file_name": "/etc/a"}, "", "FileName", "outside the working directory"),
        ({"file_name": "../a", "file_system": "HOME"}, "", "FileName", "outside the file system HOME"),
        ({"file_name": ""}, "", "FileName", "is empty"),
        ({"file_system": "NOWHERE"}, "", "FilesystemName", "not known"),
        ({"creation_flag": "sometimes"}, "", "CreationFlag", "not a known value"),
        ({"password": "p"}, "", "Credential", "Username"),
        ({"source": "gsiftp://example.org/a"}, "", "URI", "no command to fetch"),
        (
            {"target": "s3://a/b"},
            'schemes.s3.fetch = ["get", "{uri}", "{file}"]',
            "URI",
            "no command to send",
        ),
        ({"source": "sftp://-oProxyCommand=x/a"}, "", "URI", "no usable host"),
        ({"source": "file://example.org/a"}, "", "URI", "neither"),
        ({"source": "data:;base64,@"}, "", "URI", "well-formed"),
        ({"source": "http://example.org/" + "a" * 2**16}, "", "URI", "longer than"),
        ({"target": "result"}, "", "URI", "is relative"),
        ({"target": "ftp://example.org/a", "creation_flag": "append"}, "", "CreationFlag", "appended"),
        ({"source": "https://example.org/a"}, "network = false", "URI", "no network"),
        (
            {"source": "https://example.org/a"},
            'network = false\ntransfer_queue = "q"',
            "URI",
            "wait for another",
        ),
    ],
)
def test_what_cannot_be_done_is_refused_before_submission(fields, profile, element, cause, client_with):
    (fault,) = client_with(profile).explain(job("true", DataStaging(**{"file_name": "a"} | fields))).faults
    assert fault.element == element
    assert cause in fault.cause


@pytest.mark.parametrize(
    ("profile", "cause"),
    [
        ('schemes.s3.fetch = ["get", "{uri}"]', "has no {file}"),
        ('schemes.S3.fetch = ["get", "{uri}", "{file}"]', "not a scheme"),
        ('transfer_queue = "q"', "set network = false"),
    ],
)
def test_a_profile_that_cannot_work_is_refused(profile, cause, tmp_path):
    (tmp_path / "site.toml").write_text(f'backend = "slurm"\n{profile}')
    with pytest.raises(Refused) as refused:
        Client(site=tmp_path / "site.toml").explain(job("true"))
    assert cause in str(refused.value)


def test_the_scripts_pass_shellcheck(tmp_path):
    remote = [f"{scheme}://u:p@example.org/a/b" for scheme in ("https", "ftp", "sftp", "rsync")]
    uris = ["file:///a", "s3://a/b", "", "sftp://example.org/a", *remote]
    sources = [DataStaging(file_name=AWKWARD, source=uri) for uri in (*uris, b"x")]
    targets = [DataStaging(file_name="a", target=uri, delete_on_termination=True) for uri in uris]
    everything = job("true", *sources, *targets, FULL, resources=Resources(wall_time=60, rerunnable=True))
    singles = [
        job("true", each)
        for each in (sources[0], sources[2], targets[2], targets[4], DataStaging(file_name="a"))
    ]
    command = ("copy", "{uri}", "{file}")
    site = Site(backend="slurm", schemes={"s3": Scheme(fetch=command, send=command)})
    params = SubmitParams(tag="t", folder="/jobs/t", directory="/work")
    cases = [(site, each, params) for each in (everything, *singles)]
    cases += [(site, job("true", *some, output="o"), params) for some in (sources[:1], targets[:2], [FULL])]
    cases += [(site, job("true", *sources[:4], sources[-1], *targets[:4]), None)]
    cases += [(replace(site, network=False, transfer_queue="q"), everything, params)]
    scripts = []
    for its_site, each, its_params in cases:
        compiler = Compiler(Slurm(its_site, LocalTransport()))
        plan = compiler.plan(each, Overrides(), strict=False, offline=True).accepted()
        scripts.append(compiler.script(plan, its_params))
    assert shellcheck(scripts) == ""
