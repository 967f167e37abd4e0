"""The pytest plugin of jsdl-lrms; docs/guides/testing.md describes it.

pytest loads this for every project. So it lies outside jsdl_lrms, which only its fixtures import.
"""

from __future__ import annotations

import os
import signal
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from jsdl_lrms import Client
    from jsdl_lrms.testing import FakeCluster, Sandbox, Scratch
    from jsdl_lrms.testing.containers import Containers
    from jsdl_lrms.testing.workspace import Workspace

_DEFAULTS = ("queue", "account", "qos", "reservation")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("jsdl", "jsdl-lrms")
    group.addoption(
        "--jsdl-site",
        default="sandbox",
        metavar="SITE",
        help="where jsdl_client submits: sandbox (the default), containers, or a site profile's name or file",
    )
    group.addoption(
        "--jsdl-scratch",
        metavar="FOLDER",
        help="the folder on the cluster in which jsdl_scratch is made; by default, that of the job folders",
    )
    for name in _DEFAULTS:
        group.addoption(f"--jsdl-{name}", metavar="NAME", help=f"the {name} of each job that names none")
    group.addoption(
        "--jsdl-preset",
        action="append",
        default=[],
        metavar="NAME",
        help="give the sandbox a habit of real sites; repeatable; `jsdl sandbox presets` lists them",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("--jsdl-preset") and config.getoption("--jsdl-site") != "sandbox":
        raise pytest.UsageError("--jsdl-preset is only for --jsdl-site=sandbox")


@pytest.fixture(scope="session")
def _jsdl_termination() -> Iterator[None]:
    """A CI job is stopped with TERM, at which pytest would tear nothing down."""
    from jsdl_lrms.testing.interruption import heeding_termination

    session = os.getpid()

    def interrupt(number: int) -> None:
        if os.getpid() == session:
            raise KeyboardInterrupt(signal.Signals(number).name)
        # A process that a test has forked ends as it would have.
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    with heeding_termination(interrupt):
        yield


@pytest.fixture(scope="session")
def jsdl_sandbox(_jsdl_termination: None, pytestconfig: pytest.Config) -> Iterator[Sandbox]:
    """A throwaway Slurm on this machine. Override it for other settings, or another build."""
    from jsdl_lrms.testing import Sandbox

    with Sandbox.start(presets=pytestconfig.getoption("--jsdl-preset")) as sandbox:
        yield sandbox


@pytest.fixture(scope="session")
def jsdl_containers(_jsdl_termination: None) -> Iterator[Containers]:
    """A Slurm cluster in containers. Override it for another release."""
    from jsdl_lrms.testing.containers import Containers

    with Containers.start() as containers:
        yield containers


@pytest.fixture(scope="session")
def jsdl_site(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> str | None:
    """What --jsdl-site chose, with the other options as its defaults, as `Client(site=...)` takes it."""
    import tomli_w

    from jsdl_lrms.sites.finding import files_of
    from jsdl_lrms.sites.loading import load_site, merged_settings
    from jsdl_lrms.sites.profile import read_profile

    site = _chosen_site(request)
    if not (defaults := _given_defaults(request.config)):
        return site
    load_site(site)  # So that a fault is shown in the user's own file.
    settings = merged_settings([read_profile(path) for path in files_of(site)])
    settings["defaults"] = settings.get("defaults", {}) | defaults
    profile = tmp_path_factory.mktemp("jsdl-site") / "site.toml"
    profile.write_text(tomli_w.dumps(settings), encoding="utf-8")
    return str(profile)


def _given_defaults(config: pytest.Config) -> dict[str, str]:
    return {name: value for name in _DEFAULTS if (value := config.getoption(f"--jsdl-{name}")) is not None}


def _chosen_site(request: pytest.FixtureRequest) -> str | None:
    from jsdl_lrms.sites import finding

    chosen: str = request.config.getoption("--jsdl-site")
    if chosen == "sandbox":
        return str(request.getfixturevalue("jsdl_sandbox").site)
    if chosen == "containers":
        return str(request.getfixturevalue("jsdl_containers").site)
    site = finding.chosen(None if chosen == finding.DEFAULT else chosen)
    if site is None:
        return None
    # A test may change the directory.
    return str(request.config.invocation_params.dir / site if finding.is_path(site) else site)


@pytest.fixture
def _jsdl_workspace(
    _jsdl_termination: None,
    request: pytest.FixtureRequest,
    jsdl_site: str | None,
    tmp_path_factory: pytest.TempPathFactory,
) -> Iterator[Workspace]:
    from jsdl_lrms import Client
    from jsdl_lrms.testing.workspace import Workspace

    chosen = request.config.getoption("--jsdl-site")
    if chosen not in ("sandbox", "containers"):
        # A real cluster's nodes do not share pytest's temporary folders.
        parent = Client().home
    elif (
        chosen == "sandbox" and (shared := request.getfixturevalue("jsdl_sandbox").folder / "shared").exists()
    ):
        parent = shared
    else:
        parent = tmp_path_factory.mktemp("jsdl")
    workspace = Workspace(parent, "pytest", jsdl_site)
    with pytest.MonkeyPatch.context() as patch:
        # So the `jsdl` commands and the clients that the test starts are cleared up after as well.
        patch.setenv("JSDL_LRMS_HOME", str(workspace.home))
        patch.setenv("JSDL_LRMS_SITE", jsdl_site or "")
        if chosen == "sandbox":
            for name, value in request.getfixturevalue("jsdl_sandbox").environment.items():
                patch.setenv(name, value)
            # Or a variable of the caller's could send the jobs on to a real cluster.
            for name in ("SLURM_CLUSTERS", "SLURM_CONF_SERVER"):
                patch.delenv(name, raising=False)
        if given := _given_defaults(request.config):
            # A variable such as SBATCH_ACCOUNT outranks a profile, but must not outrank an option.
            for default in workspace.client.backend.caller_defaults(()):
                if default.setting in given:
                    patch.delenv(default.variable, raising=False)
        yield workspace
    workspace.end_jobs()
    workspace.remove()


@pytest.fixture
def jsdl_client(_jsdl_workspace: Workspace) -> Client:
    """A client with a store of its own. Afterwards its jobs, and no others, are cancelled and cleaned."""
    return _jsdl_workspace.client


@pytest.fixture
def jsdl_scratch(request: pytest.FixtureRequest, _jsdl_workspace: Workspace) -> Scratch:
    """A folder that the nodes share. It is removed once the test's jobs have ended."""
    parent: str | None = request.config.getoption("--jsdl-scratch")
    if parent and not parent.startswith("/"):
        pytest.fail(f"--jsdl-scratch {parent} must be an absolute path on the cluster", pytrace=False)
    return _jsdl_workspace.scratch(parent)


@pytest.fixture
def jsdl_fake(
    tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch
) -> Iterator[FakeCluster]:
    """A scheduler that runs nothing, and does as the test tells it."""
    from jsdl_lrms.testing import FakeCluster

    with FakeCluster(tmp_path_factory.mktemp("jsdl-fake")) as cluster:
        # So that code which makes its own `Client()` never reaches a real cluster.
        for name, value in cluster.environment.items():
            monkeypatch.setenv(name, value)
        yield cluster
