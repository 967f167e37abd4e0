"""The examples of the guide, typed by an ordinary user."""

import pytest

from ...docs.pages import example, typed
from .support import asked, grid_engine


def test_the_script_runs_and_converts(user):
    user.write("train.sbatch", example("docs/guides/job-scripts.md", "#SBATCH --job-name"))
    typed(user, example("docs/guides/job-scripts.md", "jsdl convert"))
    logs = [log.read_text() for log in sorted(user.home.glob("train-*.out"))]
    assert logs == [f"seed {index}, fast\n" * 4 for index in (1, 2, 3)]
    assert "#PBS -J 1-3%2\n" in (user.home / "train.pbs").read_text()


@pytest.mark.usefixtures("nowhere")
def test_the_profile_explains_a_sites_own_names(tmp_path):
    (site := tmp_path / "site.toml").write_text(example("docs/guides/job-scripts.md", "[script_resources]"))
    text = grid_engine("-pe mpi-rsh 8 -l rmem=2G,infiniband")
    assert asked(text, "slurm", site=site) == {"--ntasks=8", "--mem-per-cpu=2048M"}
