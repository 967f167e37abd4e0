"""Each way of reaching a file, against a real server."""

import re
from pathlib import Path
from urllib.parse import quote

import pytest

from jsdl_lrms import DataStaging

from . import servers
from .support import AWKWARD, contents, ending, fill, job

ALL = ["file", "http", "ftp", "sftp", "rsync"]
TREE = {"top": "1", ".hidden": "2", f"{AWKWARD}/{AWKWARD}": "3", "nothing": "", "empty": None}


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


@pytest.mark.parametrize("base", [*ALL, "scp"], indirect=True)
def test_a_file_comes_and_goes_whatever_its_name(base, far, work, run):
    # An rsync server expands patterns.
    name = re.sub(r"[*?[]", "", AWKWARD) if base.startswith("rsync") else AWKWARD
    fill(far, {name: "given\n", "out/old": "old"})
    status = run(
        job(
            'for f in in/*; do echo made >>"$f"; done',
            DataStaging(file_name=f"in/{name}", source=f"{base}/{quote(name)}", target=f"{base}/out/"),
            DataStaging(file_name=f"in/{name}", target=f"{base}/out/old"),
            DataStaging(file_name=f"in/{name}", target=f"{base}/out/2{quote(name)}"),
        )
    )
    assert (status.state, status.message) == ("finished", "")
    assert contents(work) == {f"in/{name}": "given\nmade\n"}
    assert contents(far / "out") == dict.fromkeys((name, "old", f"2{name}"), "given\nmade\n")


@pytest.mark.parametrize("base", ["file", "ftp", "sftp", "rsync"], indirect=True)
def test_directories_are_merged_into_those_that_are_there(base, far, work, run):
    fill(far, under("given", TREE) | {"back/theirs": "kept", "back/top": "old"})
    fill(work, {"tree/mine": "kept", "tree/top": "old"})
    status = run(
        job(
            "true",
            DataStaging(file_name="tree", source=f"{base}/given", target=f"{base}/back"),
            DataStaging(file_name="copy", source=f"{base}/given/", target=f"{base}/new/"),
        )
    )
    assert (status.state, status.message) == ("finished", "")
    assert contents(work) == under("tree", TREE | {"mine": "kept"}) | under("copy", TREE)
    assert contents(far / "back") == TREE | {"mine": "kept", "theirs": "kept"}
    assert contents(far / "new") == TREE


def test_a_directory_goes_to_a_web_server_file_by_file(web, far, work, run):
    files = {name: text for name, text in TREE.items() if text is not None}
    fill(work, under("tree", files))
    assert (
        run(job("true", DataStaging(file_name="tree", target=f"{web.url}/back", allow_old=True))).state
        == "finished"
    )
    assert contents(far) == under("back", files)


@pytest.mark.parametrize("base", ALL, indirect=True)
def test_a_missing_source_stops_the_job_and_replaces_nothing(base, work, run):
    fill(work, {"in": "good"})
    status = run(job("touch ran", DataStaging(file_name="in", source=f"{base}/absent")))
    assert (*ending(status), status.exit_code) == ("failed", "stage-in", None)
    assert status.message.startswith("cannot fetch in: ")
    assert contents(work) == {"in": "good"}


@pytest.mark.parametrize("base", ALL, indirect=True)
def test_a_target_that_may_not_be_overwritten_is_kept_and_so_is_the_result(base, far, work, run):
    fill(far, {"taken": "theirs"})
    careful = {"creation_flag": "dontOverwrite", "delete_on_termination": True}
    status = run(
        job(
            "printf mine | tee a b",
            DataStaging(file_name="a", target=f"{base}/taken", **careful),
            DataStaging(file_name="b", target=f"{base}/free", **careful),
        )
    )
    assert (*ending(status), status.exit_code) == ("failed", "stage-out", 0)
    assert contents(far) == {"taken": "theirs", "free": "mine"}
    assert contents(work) == {"a": "mine"}


@pytest.mark.parametrize("base", ["rsync"], indirect=True)
def test_rsync_takes_no_name_for_a_pattern(base, far, work, run):
    fill(far, files := {"a*": "meant", "ab": "other", "cd": "other"})
    assert (
        run(job("true", DataStaging(file_name="x", source=f"{base}/a*", target=f"{base}/c*"))).reason
        == "stage-out"
    )
    assert (contents(work), contents(far)) == ({"x": "meant"}, files)


def test_half_a_download_replaces_nothing(web, work, run):
    fill(work, {"in": "good"})
    assert ending(run(job("true", DataStaging(file_name="in", source=f"{web.url}/cut"))))[1] == "stage-in"
    assert contents(work) == {"in": "good"}


def test_a_redirect_is_followed_to_fetch_but_is_not_taken_for_a_delivery(web, far, work, run):
    fill(far, {"in": "given"})
    both = DataStaging(file_name="in", source=f"{web.url}/moved/in", target=f"{web.url}/moved/out")
    status = run(job("true", both))
    assert (status.reason, contents(work)) == ("stage-out", {"in": "given"})
    assert "307" in status.message


def test_tls_is_verified_and_never_given_up(web, far, work, home, run, monkeypatch):
    fill(far, {"in": "given"})
    fill(home, {".curlrc": "insecure\n"})
    monkeypatch.setenv("HOME", str(home))
    certificate = servers.make_certificate(home)
    trusting = f'environment.CURL_CA_BUNDLE = "{certificate}"'
    with servers.web(far, certificate, web.server_port) as secure:
        direct, downgraded = (
            job("true", DataStaging(file_name="in", source=f"{secure.url}/{path}"))
            for path in ("in", "moved/in")
        )
        assert (run(direct).reason, run(downgraded, trusting).reason) == ("stage-in", "stage-in")
        assert contents(work) == {}
        assert (run(direct, trusting).state, contents(work)) == ("finished", {"in": "given"})


@pytest.mark.parametrize("base", ["sftp"], indirect=True)
def test_an_unknown_host_key_is_not_accepted(base, server, far, work, run):
    fill(far, {"in": "given"})
    server.write("known_hosts", "")
    server.write("ssh_config", f"{server.config.read_text()}StrictHostKeyChecking no\n")
    status = run(job("true", DataStaging(file_name="in", source=f"{base}/in")))
    assert (status.reason, contents(work)) == ("stage-in", {})
    assert "Host key verification failed" in status.message


@pytest.mark.parametrize("base", ["sftp"], indirect=True)
def test_a_directory_of_which_sftp_skips_a_part_has_not_arrived(base, far, work, run):
    fill(far, {"tree/real": "1"})
    (far / "tree/link").symlink_to("real")
    assert run(job("true", DataStaging(file_name="tree", source=f"{base}/tree"))).reason == "stage-in"
    assert contents(work) == {}


def test_any_other_scheme_goes_through_the_sites_command(far, work, run):
    fill(far, {"a {file} &b": "given"})
    profile = f"""[schemes.vault]
        fetch = ["sh", "-c", 'cp "{far}/${{1#*:}}" "$2"', "sh", "{{uri}}", "{{file}}"]
        send = ["sh", "-c", 'cp "${{1#*=}}" "{far}/${{2#*:}}"', "sh", "from={{file}}", "{{uri}}"]
        [schemes.idle]
        fetch = ["true", "{{uri}}", "{{file}}"]"""
    both = DataStaging(file_name="x", source="vault:a {file} &b", target="vault:back")
    assert run(job("true", both), profile).state == "finished"
    assert contents(far)["back"] == "given"
    assert run(job("true", DataStaging(file_name="y", source="idle:y")), profile).reason == "stage-in"


@pytest.mark.parametrize("base", ["ftp"], indirect=True)
def test_files_that_an_ftp_server_lists_only_on_request_arrive_too(base, far, work, run, monkeypatch):
    def names(handler, path):
        """As vsftpd and ProFTPD answer."""
        folder, shows_all = Path(path.removesuffix("-a")), path.endswith("-a")
        listed = [each.name for each in folder.iterdir() if shows_all or each.name[0] != "."]
        handler.push_dtp_data("".join(f"{each}\r\n" for each in listed).encode(), cmd="NLST")

    monkeypatch.setattr(servers.FTPHandler, "ftp_NLST", names)
    fill(far, under("given", files := {"plain": "1", ".hidden": "2"}))
    assert run(job("true", DataStaging(file_name="tree", source=f"{base}/given"))).state == "finished"
    assert contents(work) == under("tree", files)
