"""These tests are collected only by `make test-docker`, which names a release. They share one cluster."""

import secrets

import pytest
import tomli_w

from jsdl_lrms import Client
from jsdl_lrms.testing.containers import Containers
from jsdl_lrms.testing.contract.bench import Bench

from ...support import until
from .support import CGROUPS, PATIENCE, RELEASE

collect_ignore_glob = [] if RELEASE else ["test_*"]


@pytest.fixture(scope="session")
def cluster(public_folder):
    with Containers.start(RELEASE, cgroups=CGROUPS, shared=public_folder) as running:
        yield running


@pytest.fixture
def client(cluster):
    with Client(site=cluster.site) as client:
        yield client


@pytest.fixture
def rest_site(cluster, tmp_path, monkeypatch):
    """Makes a profile for slurmrestd, with a token of the given user's."""

    def make(user, **settings):
        monkeypatch.setenv("SLURM_JWT", cluster.token(user))
        path = tmp_path / "rest.toml"
        reached = {"backend": "slurm", "interface": "rest", "rest_url": cluster.rest_url}
        path.write_text(tomli_w.dumps(reached | {"defaults": {"qos": cluster.qos}} | settings))
        return path

    return make


@pytest.fixture
def work_folder(cluster):
    return cluster.home


@pytest.fixture
def bench(client, work_folder):
    bench = Bench(client, f"{work_folder}/{secrets.token_hex(4)}", PATIENCE)
    bench.write("made")
    yield bench
    bench.close()


@pytest.fixture
def account(cluster):
    """Makes an account of alice's with the given limits."""

    def make(*limits):
        name = f"a{secrets.token_hex(4)}"
        cluster.run("login", "sacctmgr", "--immediate", "add", "account", name)
        cluster.run("login", "sacctmgr", "--immediate", "add", "user", "alice", f"account={name}", *limits)
        known = ("scontrol", "show", "assoc_mgr", "flags=assoc", "users=alice")
        until(lambda: f"Account={name} " in cluster.run("login", *known), PATIENCE)
        return name

    return make


@pytest.fixture
def strict_qos(cluster, account):
    """A QoS that denies jobs of more than a minute, and an account that may use it."""
    qos = f"q{secrets.token_hex(4)}"
    cluster.run("login", "sacctmgr", "--immediate", "add", "qos", qos, "MaxWall=1", "Flags=DenyOnLimit")
    return qos, account(f"QOS={qos}")
