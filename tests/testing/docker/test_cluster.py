"""The containers themselves."""

import json
from contextlib import nullcontext

from jsdl_lrms import dumps
from jsdl_lrms.testing.containers import RELEASES

from ...docs.pages import example
from ...support import shell_job
from .support import RELEASE


def test_the_release_has_its_slurm(cluster):
    assert f" {RELEASES[RELEASE]}." in cluster.run("login", "sinfo", "--version")


def test_only_ssh_and_rest_are_published_and_only_on_loopback(cluster):
    services = map(json.loads, cluster.compose("ps", "--format=json").splitlines())

    published = {
        (service["Service"], port["URL"], port["TargetPort"])
        for service in services
        for port in service["Publishers"] or ()
    }

    assert published == {("login", "127.0.0.1", 22), ("rest", "127.0.0.1", 6820)}


def test_the_user_is_ordinary_and_reads_no_secret(cluster, bench):
    status = bench.run(bench.job("id -un; find /keys -type f -readable -size +0 | sort"))

    assert bench.log(status.id).split() == ["alice", "/keys/alice.pub", "/keys/host.pub"]
    admin_level = cluster.run("login", "sacctmgr", "-nP", "show", "user", "alice", "format=AdminLevel")
    assert admin_level == "None\n"


def test_the_manuals_example_runs(cluster, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "job.jsdl").write_text(dumps(shell_job("true")))
    code = example(
        "docs/guides/docker.md", "Containers.start(", instead={'Containers.start("trixie")': "running"}
    )

    exec(code, {"running": nullcontext(cluster)})

    assert capsys.readouterr().out.split() == ["physics", "finished"]
