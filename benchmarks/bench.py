"""What the experiments share: a sandbox to submit to, documents, and a plot."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from statistics import median

from jsdl_lrms import Client, State, Submission
from jsdl_lrms.testing import Sandbox

FOLDER = Path(__file__).resolve().parent
# For each series, the measurements at each place on the x axis.
Results = Mapping[str, Mapping[int, Sequence[float]]]
# Nothing starts in a partition that is down, so that submission is measured alone.
PARKED = ("PartitionName=main Nodes=ALL Default=YES State=DOWN", "MaxJobCount=100000")
_COLOURS = ("#d55e00", "#0072b2")


@contextmanager
def cluster(cpus: Sequence[int], settings: Sequence[str] = (), rest: bool = False) -> Iterator[Client]:
    """A client of a new sandbox, in a temporary working directory. With `rest`, rest.toml is there."""
    with (
        Sandbox.start(cpus=cpus, settings=settings, rest=rest) as sandbox,
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
    ):
        os.environ.update(sandbox.environment)
        if rest:
            os.environ["SLURM_JWT"] = sandbox.token()
            shutil.copy(sandbox.folder / "rest.toml", folder)
        # An empty profile, so that the user's own cannot lead to a real cluster.
        Path("sandbox.toml").touch()
        with Client(backend="slurm", site=Path(folder, "sandbox.toml"), home=Path(folder, "store")) as client:
            yield client


def document(number: int) -> str:
    """One of many distinct documents of one shape: one CPU for ten minutes."""
    return f"""<JobDefinition xmlns="http://schemas.ggf.org/jsdl/2005/11/jsdl"
    xmlns:posix="http://schemas.ggf.org/jsdl/2005/11/jsdl-posix"><JobDescription>
  <JobIdentification><JobName>job-{number}</JobName></JobIdentification>
  <Application><posix:POSIXApplication>
    <posix:Executable>/bin/echo</posix:Executable>
    <posix:Argument>{number}</posix:Argument>
    <posix:WallTimeLimit>600</posix:WallTimeLimit>
  </posix:POSIXApplication></Application>
  <Resources><TotalCPUCount><Exact>1</Exact></TotalCPUCount></Resources>
</JobDescription></JobDefinition>"""


def output_of(client: Client, submission: Submission) -> str:
    (status,) = submission.wait(timeout=300)
    if status.state is not State.FINISHED:
        raise SystemExit(f"a job did not finish: {status}")
    return b"".join(client.logs(status.id)).decode()


def plot(name: str, title: str, x_label: str, panels: Mapping[str, Results]) -> None:
    """Writes NAME.svg: a bar for each median, and a dot for each measurement."""
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(max(7, 4.5 * len(panels)), 3.6), layout="constrained")
    figure.suptitle(title)
    for axes, (y_label, results) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for side, colour, (series, points) in zip((-0.2, 0.2), _COLOURS, results.items(), strict=True):
            places = [place + side for place in range(len(points))]
            axes.bar(places, [median(each) for each in points.values()], 0.38, color=colour, label=series)
            for place, values in zip(places, points.values(), strict=True):
                axes.plot([place] * len(values), values, "k.", markersize=3)
            axes.set_xticks(range(len(points)), map(str, points))
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
        figure.savefig(FOLDER / f"{name}.svg", metadata={"Date": None, "Creator": None})
