"""A credential gets the file, and is seen nowhere."""

import subprocess
from dataclasses import replace

import pytest

from jsdl_lrms import Client, DataStaging, Refused, dumps, loads

from ...support import document, posix
from .servers import LOGIN, PASSWORD, SIGNATURE, USER
from .support import contents, fill, job, put_on_path

SECRET = "hunter2"
ELEMENT = {"user_name": USER, "password": PASSWORD}


def files_with_the_secret(*folders):
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return [path for path in files if SECRET.encode() in path.read_bytes()]


@pytest.mark.parametrize("base", ["ftp", "rsync"], indirect=True)
def test_every_form_logs_in_and_leaves_no_trace(
    base, web, far, work, home, tmp_path, client_with, monkeypatch
):
    fill(far, {"private/a": "1", "signed/a": "2"})
    for program in ("curl", "rsync"):
        put_on_path(monkeypatch, home, program, before=f'echo "$@" >>{work}/command-lines')
    uris = {
        "login": (web.url.replace("//", f"//{LOGIN}@") + "/private/{}", {}),
        "element": (web.url + "/private/{}", ELEMENT),
        "signed": (f"{web.url}/signed/{{}}?{SIGNATURE}", {}),
        "other": (base.replace(f"{LOGIN}@", "") + "/private/{}", ELEMENT),
    }
    stagings = [
        DataStaging(file_name=name, source=uri.format("a"), target=uri.format(name), **more)
        for name, (uri, more) in uris.items()
    ]
    wrong = DataStaging(file_name="login", target=base.replace(LOGIN, f"{USER}:{SECRET}") + "/x")
    asked = job("env >environment", *stagings, wrong)
    client = client_with('prologue = "set -xa"')

    (status,) = client.submit(asked, key="k").wait(timeout=120)

    assert status.reason == "stage-out"
    sent = {"private/login": "1", "private/element": "1", "signed/signed": "2", "private/other": "1"}
    assert contents(far) == {"private/a": "1", "signed/a": "2"} | sent
    assert "--silent" in contents(work)["command-lines"]
    assert files_with_the_secret(tmp_path, work) == []
    assert SECRET not in repr((asked, loads(dumps(asked)), client.explain(asked), status))


@pytest.mark.parametrize("base", ["sftp"], indirect=True)
@pytest.mark.parametrize(("password", "reason"), [(PASSWORD, None), (SECRET, "stage-in")])
def test_sftp_logs_in_with_a_password(password, reason, base, server, far, tmp_path, run):
    hashed = subprocess.check_output(["openssl", "passwd", "-6", "-stdin"], input=PASSWORD, text=True).strip()
    for name, old, new in (("passwd", ":*:", f":{hashed}:"), ("sshd_config", "publickey", "password")):
        server.write(name, (server.folder / name).read_text().replace(old, new))
    fill(far, {"in": "1"})
    staging = DataStaging(
        file_name="in", source=f"{base}/in", user_name=server.account.pw_name, password=password
    )
    assert run(job("true", staging)).reason == reason
    assert files_with_the_secret(tmp_path) == []


def test_a_directory_that_holds_the_job_folder_is_not_sent(web, far, tmp_path, run):
    everything = DataStaging(file_name=".", target=f"{web.url}/private", **ELEMENT)
    status = run(job("true", everything, working_directory=str(tmp_path / "store/jobs")))
    assert (status.reason, contents(far)) == ("stage-out", {})
    assert "credentials" in status.message


def test_a_key_knows_its_job_after_the_credentials_have_changed(web, client_with):
    def signed(secret, path="a", query="sig"):
        source = f"{web.url}/{path}?{query}={secret}"
        return job("true", DataStaging(file_name="a", source=source, user_name=USER, password=secret))

    client = client_with()
    assert client.submit(signed("old"), key="k") == client.submit(signed("new"), key="k")
    client.submit(signed("old"), key="k").wait(timeout=120)
    client.submit(signed("1", query="page"), key="plain")
    for other, key in ((signed("old", "b"), "k"), (signed("2", query="page"), "plain")):
        with pytest.raises(Refused, match="another job"):
            client.submit(other, key=key)


def test_a_script_for_people_to_submit_is_refused_rather_than_hold_one():
    staging = DataStaging(file_name="a", source="https://example.org/a")
    assert "example.org/a" in Client("slurm").script(job("true", staging))
    for secret in (replace(staging, **ELEMENT), replace(staging, source=f"{staging.source}?k={SECRET}")):
        with pytest.raises(Refused, match="cannot hold the login or the query"):
            Client("slurm").script(job("true", secret))


def staged(inside):
    return f"<DataStaging><FileName>a</FileName>{inside}</DataStaging>"


def credential(inside):
    return f'<Credential xmlns="http://schemas.ogf.org/hpcp/2007/11/ac">{inside}</Credential>'


@pytest.mark.parametrize(
    "xml",
    [
        *(
            staged(f"<Source><URI>{uri}</URI></Source>")
            for uri in (
                f"ftp://u:a/{SECRET}@example.org/a",
                f"ftp://u:{SECRET}#?@example.org/a",
                f"ftp://u:{SECRET}\n@example.org/a",
                f"https://{SECRET}@[example.org/a",
                f"ftp:/u:{SECRET}@example.org/a",
                f"gsiftp://u:{SECRET}@example.org/a",
                f"gsiftp://u:a/{SECRET}@example.org/a",
                f"s3://bucket/a?X-Amz-Signature={SECRET}",
                f"u:{SECRET}@example.org:a",
                f"file://u:{SECRET}@example.org/a",
                f"https://example.org/a?sig={SECRET}&b=1",
            )
        ),
        staged(f"<Source>ftp://u:{SECRET}@example.org/a</Source>"),
        staged(f"<URI>ftp://u:{SECRET}@example.org/a</URI>"),
        staged(credential(f"<Certificate>{SECRET}</Certificate>")),
        staged(credential(f"<Username>u</Username><Password>{SECRET}</Password>") * 2),
        f"<DataStaging>{credential(f'<Username>u</Username><Password>{SECRET}</Password>')}</DataStaging>",
        f"<Other>{staged(f'<Source><URI>ftp://u:{SECRET}@example.org/a</URI></Source>')}</Other>",
    ],
)
def test_a_refusal_does_not_show_one(xml, laptop):
    site = laptop.write("site.toml", 'backend = "slurm"\nschemes.gsiftp.fetch = ["get", "{uri}", "{file}"]')
    try:
        report = Client(site=site).explain(loads(document(posix(), rest=xml)))
    except Refused as refused:
        report = refused
    assert report.faults
    assert SECRET not in repr(report) + repr(report.faults)
