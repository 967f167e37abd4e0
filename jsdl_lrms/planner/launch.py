"""Which launcher starts the processes."""

from collections.abc import Mapping

from ..model.cluster import Capabilities
from ..model.job import Application, Job
from ..model.launcher import Launcher
from ..model.plan import Launch
from ..model.report import Fate
from ..model.site import Site
from ..model.vocabulary import VARIATION_PREFIX
from .notes import Notes
from .terms import has_process_level

_FOR_TYPE = {"mpi": "MPI", "mpi_openmp": "MPI", "pvm": "PVM", "caf": "CAF", "upc": "UPC", "other": "other"}


class _Launchers:
    """The site's launchers over the installed ones, by names that ignore case."""

    def __init__(self, installed: Mapping[str, Launcher], site: Site) -> None:
        self._installed, self._site = installed, {name.lower(): each for name, each in site.launchers.items()}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._site or name.lower() in self._installed

    def find(self, name: str) -> tuple[str, Launcher]:
        found = self._site.get(name.lower(), name)
        if isinstance(found, str):
            name, own = found, self._site.get(found.lower())
            found = own if isinstance(own, Launcher) else self._installed.get(name.lower(), _missing(name))
        return name, found


def _missing(name: str) -> Launcher:
    return Launcher(unavailable=f"no launcher is called {name}")


def decide_launch(
    job: Job, site: Site, installed: Mapping[str, Launcher], can: Capabilities, notes: Notes
) -> Launch:
    application, resources = job.application, job.resources
    levels = application.parallel.levels if application.parallel else ()
    first_of_threads = int(has_process_level(application))
    known = _Launchers(installed, site)
    launchers = _launchers(application, known, can, notes)
    family = (
        dict(map(known.find, installed["mpi"].choose_from))
        if any(each.libraries for each in launchers.values())
        else {}
    )
    patterns = {each.libraries for each in launchers.values()}
    launch = Launch(
        launchers=launchers,
        rivals={
            name: each for name, each in family.items() if each.libraries and each.libraries not in patterns
        },
        parallel=bool(application.spmd or application.parallel),
        options=tuple(resources.launcher_options),
        binding=resources.binding or site.defaults.binding,
        malleable_processes=any(level.malleable for level in levels[:first_of_threads]),
        malleable_threads=any(level.malleable for level in levels[first_of_threads:]),
        resize_signal=resources.resize_signal,
    )
    _note_options(job, launch, can, notes)
    return launch


def started_by_scheduler(launcher: Launcher, can: Capabilities) -> bool:
    return can.starts_processes and launcher.pmi is not None


def _launchers(
    application: Application, known: _Launchers, can: Capabilities, notes: Notes
) -> dict[str, Launcher]:
    kind = application.parallel.type if application.parallel else None
    notes.add(
        "ApplType",
        Fate.SCRIPT,
        "the SPMDVariation chooses the launcher" if application.spmd else "one process, with threads",
    )
    if application.spmd:
        element, name = "SPMDVariation", application.spmd.variation
        name = name if name in known else name.removeprefix(VARIATION_PREFIX)
    elif kind in _FOR_TYPE:
        element, name = "ApplType", kind if kind in known else _FOR_TYPE[kind]
    else:
        return {}
    if not name:
        return {}
    name, launcher = known.find(name)
    chosen = dict(map(known.find, launcher.choose_from)) or {name: launcher}
    for each_name, each in chosen.items():
        usable = started_by_scheduler(each, can) or each.command or each.template
        if each.unavailable or not usable:
            cause = each.unavailable or f"the launcher {each_name} needs a scheduler that starts processes"
            notes.refuse(
                element, cause, f'give its command under [launchers."{each_name}"] in the site profile'
            )
            return {}
    if element == "SPMDVariation" and kind and (kind == "pvm") != (name.lower() == "pvm") and kind != "other":
        notes.refuse("ApplType", f"{kind} disagrees with the SPMDVariation, {name}", "make them agree")
    how = " or ".join(chosen) + (", whichever the program was built for" if len(chosen) > 1 else "")
    notes.add(element, Fate.SCRIPT, f"launched as {how}")
    return chosen


def _note_options(job: Job, launch: Launch, can: Capabilities, notes: Notes) -> None:
    for place in range(len(launch.options)):
        if launch.launchers:
            notes.unchecked("LauncherOption", "is passed on unchecked", of=str(place))
        else:
            notes.refuse(
                "LauncherOption", "this application starts with no launcher", "remove it", str(place)
            )
    notes.add("Binding", Fate.SCRIPT, "passed to the launcher")
    by_scheduler = launch.launchers and all(
        started_by_scheduler(each, can) for each in launch.launchers.values()
    )
    if not launch.launchers:
        notes.add("Binding", Fate.ADJUSTED, "binds OpenMP threads only, through OMP_PLACES and OMP_PROC_BIND")
    elif job.resources.binding and not by_scheduler:
        notes.unchecked(
            "Binding", "this launcher is not told how to bind", "use its own option, as a LauncherOption"
        )
    notes.add("ResizeSignal", Fate.SCRIPT, "sent to each process when the job is about to shrink")
    if launch.resize_signal and not launch.malleable_processes:
        notes.refuse(
            "ResizeSignal", "this job cannot shrink while it runs", 'set malleable="true" on level 1'
        )
