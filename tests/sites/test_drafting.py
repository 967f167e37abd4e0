"""jsdl site init."""

import pytest

from jsdl_lrms import Client, Refused, Resources
from jsdl_lrms.model.cluster import Cluster, Host, QueueLimits
from jsdl_lrms.model.site import NodeFacts, Queue, Site
from jsdl_lrms.sites.drafting import draft
from jsdl_lrms.sites.loading import load_site

from ..support import shell_job


def test_the_draft_is_true_of_the_sandbox(jsdl, on_sandbox, monkeypatch, tmp_path):
    assert jsdl("site", "init").stdout == f"{tmp_path}/config/jsdl-lrms/sites/default.toml\n"
    site = load_site(None)
    assert (site.backend, site.defaults.queue) == ("slurm", "main")
    assert site.nodes == NodeFacts(count=4, cpus=16, memory=32 * 2**30, gpus=2)
    assert site.queues == {"hidden": Queue(), "main": Queue(), "short": Queue(max_wall_time=600)}

    monkeypatch.setenv("SLURM_CONF", str(tmp_path / "absent.conf"))
    whole = Resources(total_resource_count=4, individual_cpu_count=16, individual_physical_memory=32 * 2**30)
    assert Client().check(shell_job("true", whole))
    with pytest.raises(Refused, match="600"):
        Client().script(shell_job("true"), queue="short", wall_time=601)


def test_a_draft_over_ssh_reaches_the_cluster_again(jsdl, sandbox, server):
    server.log_in_with(SLURM_CONF=sandbox.environment["SLURM_CONF"])
    jsdl("site", "init", "far", "--ssh", "cluster", *(f"--ssh-option={word}" for word in server.options))
    site = load_site("far")
    assert (site.backend, site.ssh, site.environment, site.nodes.count) == ("slurm", "cluster", {}, 4)
    with Client(site="far") as client:
        assert "n1" in client.check(shell_job("true", Resources(candidate_hosts=["n1"])))


def test_a_profile_is_never_overwritten(jsdl, profile):
    path = profile("# mine", "cluster", "user")
    for name in ("cluster", path):
        assert "exists" in jsdl("site", "init", name, "--backend", "slurm", expect=2).stderr
    assert path.read_text() == "# mine"


def test_a_silent_scheduler_leaves_no_profile(jsdl, sandbox, tmp_path):
    (tmp_path / "no-slurm.conf").touch()
    jsdl("site", "init", "new.toml", "--backend", "slurm", expect=3)
    assert not (tmp_path / "new.toml").exists()


def test_a_destination_is_held_to_the_rules_of_a_profile(jsdl):
    assert "does not start with -" in jsdl("site", "init", "--ssh=-V", "--backend=slurm", expect=2).stderr


def test_each_queue_has_the_facts_of_its_largest_node(profile):
    hosts = (
        Host(name="a", cpus=8, free_cpus=0, memory=2**30, queues=('"odd".q',)),
        Host(name="b", cpus=32, free_cpus=0, memory=2**33, gpus=4, queues=("gpu",)),
        Host(name="c", cpus=16, free_cpus=0, memory=2**33, gpus=2, queues=("gpu",)),
    )
    cluster = Cluster(hosts=hosts, queues=(QueueLimits(name="gpu", max_wall_time=90061, max_nodes=1),))
    site = load_site(profile(draft(Site(backend="slurm", ssh="me@localhost"), cluster)))
    assert site.ssh == "me@localhost"
    assert site.nodes == NodeFacts(count=3, cpus=32, memory=2**33, gpus=4)
    assert site.queues == {
        '"odd".q': Queue(nodes=NodeFacts(count=1, cpus=8, memory=2**30, gpus=0)),
        "gpu": Queue(max_wall_time=90061, max_nodes=1, nodes=NodeFacts(count=2)),
    }


def test_a_cluster_that_counts_no_memory_is_asked_for_none(profile):
    cluster = Cluster(hosts=(Host(name="a", cpus=8, free_cpus=8, memory=2**20),))
    site = load_site(profile(draft(Site(backend="slurm"), cluster)))
    assert (site.memory_style, site.nodes.memory) == ("none", None)
