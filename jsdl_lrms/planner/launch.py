"""Which launcher starts the processes."""

import json
import posixpath
import re
import shlex
from collections.abc import Mapping

from ..model.cluster import Capabilities
from ..model.job import Application, InFileSystem, Job
from ..model.launcher import Launcher
from ..model.plan import Launch, Shape
from ..model.report import Fate
from ..model.site import Site
from ..model.vocabulary import VARIATION_PREFIX
from .launchers import Catalogue
from .notes import Notes, plural
from .terms import has_process_level

_FOR_TYPE = {"mpi": "MPI", "mpi_openmp": "MPI", "pvm": "PVM", "caf": "CAF", "upc": "UPC", "other": "other"}
# How srun and the mpiexecs are told how many processes to start, and where.
_SETS_THE_SHAPE = re.compile(
    r":|-[nNc]\d*|-[Hfw]|--?(n|np|ppn|perhost|npernode|pernode|hosts?|hostfile|machinefile"
    r"|ntasks|ntasks-per-node|nodes|nodelist|cpus-per-task|mpi|multi-prog)(=.*)?"
)
_STARTER = re.compile(r"(mpirun|mpiexec)([._-].*)?|srun|aprun|jsrun|ibrun|orterun|prterun|cafrun")


def decide_launch(
    job: Job, site: Site, installed: Mapping[str, Launcher], can: Capabilities, notes: Notes
) -> Launch:
    application, resources = job.application, job.resources
    levels = application.parallel.levels if application.parallel else ()
    first_of_threads = int(has_process_level(application))
    known = Catalogue(installed, site.launchers)
    launchers = {} if application.script else _launchers(application, known, can, notes)
    launch = Launch(
        launchers=launchers,
        rivals=_rivals(launchers, installed),
        parallel=bool(application.spmd or application.parallel) and not application.script,
        options=tuple(resources.launcher_options),
        binding=resources.binding or site.defaults.binding,
        malleable_processes=any(level.malleable for level in levels[:first_of_threads]),
        malleable_threads=any(level.malleable for level in levels[first_of_threads:]),
        resize_signal=resources.resize_signal,
        mpi_variables=_mpi_variables(installed) if application.script and not can.starts_processes else (),
    )
    _refuse_own_starter(job, launch, notes)
    _note_options(launch, can, notes)
    _note_binding(job, launch, can, notes)
    notes.add("ResizeSignal", Fate.SCRIPT, "sent to each process when the job is about to shrink")
    if launch.resize_signal and not launch.malleable_processes:
        notes.refuse(
            "ResizeSignal", "this job cannot shrink while it runs", 'set malleable="true" on level 1'
        )
    return launch


def check_reach(launch: Launch, shape: Shape, notes: Notes) -> None:
    """Refuses a job that may get more nodes than its launcher can span."""
    for name, launcher in launch.launchers.items():
        most = launcher.most_nodes
        if most and (shape.nodes.greatest if shape.nodes else shape.slots) > most:
            cause = f"the launcher {name} spans at most {plural(most, 'node')}, and this job may get more"
            notes.refuse(None, cause, f"set TotalResourceCount to {most}, or give the site its own launcher")


def started_by_scheduler(launcher: Launcher, can: Capabilities) -> bool:
    return can.starts_processes and launcher.pmi is not None


def _launchers(
    application: Application, known: Catalogue, can: Capabilities, notes: Notes
) -> dict[str, Launcher]:
    kind = application.parallel.type if application.parallel else None
    notes.add(
        "ApplType",
        Fate.SCRIPT,
        "the SPMDVariation chooses the launcher" if application.spmd else "one process, with threads",
    )
    if application.spmd and application.spmd.variation:
        element, name = "SPMDVariation", application.spmd.variation
        name = name if name in known else name.removeprefix(VARIATION_PREFIX) or name
        if kind not in (None, "other") and (kind == "pvm") != name.lower().startswith("pvm"):
            notes.refuse("ApplType", f"{kind} disagrees with the SPMDVariation, {name}", "make them agree")
    elif kind in _FOR_TYPE:
        element, name = "ApplType", kind if kind == "mpi_openmp" and kind in known else _FOR_TYPE[kind]
    else:
        return {}
    found = known.resolve(name)
    obstacles = {each: why for each, launcher in found.items() if (why := _obstacle(each, launcher, can))}
    usable = {each: launcher for each, launcher in found.items() if each not in obstacles}
    if not usable:
        key = json.dumps(next(iter(obstacles)), ensure_ascii=False)
        notes.refuse(
            element,
            "; ".join(obstacles.values()),
            f"in the site profile, give its command under [launchers.{key}], "
            f'or name another under [launchers], as in {key} = "MPI"',
        )
        return {}
    how = " or ".join(usable) + (", whichever the program was built for" if len(usable) > 1 else "")
    notes.add(element, Fate.SCRIPT, "; ".join([f"launched as {how}", *obstacles.values()]))
    return usable


def _obstacle(name: str, launcher: Launcher, can: Capabilities) -> str | None:
    if launcher.unavailable:
        return launcher.unavailable
    if started_by_scheduler(launcher, can) or launcher.command or launcher.template:
        return None
    if launcher.pmi:
        return f"the launcher {name} has no command, and this scheduler starts no processes itself"
    return f"the launcher {name} has no pmi, command or template"


def _mpi_variables(installed: Mapping[str, Launcher]) -> tuple[str, ...]:
    family = Catalogue(installed, {}).resolve("MPI").values()
    return tuple("=".join(pair) for launcher in family for pair in launcher.environment.items())


def _refuse_own_starter(job: Job, launch: Launch, notes: Notes) -> None:
    """Each of a parallel application's processes would start a world of its own."""
    program, wrapper = job.application.executable, job.resources.wrapper
    programs = {
        "Executable": program.path if isinstance(program, InFileSystem) else program,
        "Wrapper": wrapper[0] if wrapper else None,
    }
    for element, path in programs.items() if launch.parallel else ():
        if _STARTER.fullmatch(name := posixpath.basename(path or "")):
            cause = f"{name} starts processes, and jsdl starts those of a parallel application itself"
            mend = f"leave {name} and its options out; or keep it, and ask for CPUs instead of processes"
            notes.refuse(element, cause, mend)


def _rivals(launchers: Mapping[str, Launcher], installed: Mapping[str, Launcher]) -> dict[str, Launcher]:
    """The MPIs that these launchers cannot start. Unless each says what it is for, nobody knows."""
    ours = {each.libraries for each in launchers.values()}
    if not ours or None in ours:
        return {}
    family = Catalogue(installed, {}).resolve("MPI")
    return {
        name: each
        for name, each in family.items()
        if each.libraries and each.libraries not in ours and name not in launchers
    }


def option_words(option: str) -> list[str]:
    """`--name=value` is one word, whatever the value holds. Any other option is split as sh would."""
    return [option] if re.match(r"--[\w-]+=", option) else shlex.split(option)


def _note_options(launch: Launch, can: Capabilities, notes: Notes) -> None:
    launchers = launch.launchers
    takes_options = any(started_by_scheduler(each, can) or not each.template for each in launchers.values())
    for place, option in enumerate(launch.options):
        of = str(place)
        try:
            words = option_words(option)
        except ValueError as error:
            notes.refuse("LauncherOption", f"cannot be split into words: {error}", "quote it as in sh", of)
            continue
        if not takes_options:
            notes.refuse("LauncherOption", "no launcher that takes options starts this job", "remove it", of)
        elif clash := next(filter(_SETS_THE_SHAPE.fullmatch, words), None):
            cause = f"{clash} would change how many processes start, where, or with which MPI"
            notes.refuse("LauncherOption", cause, "say that with the document's own elements", of)
        else:
            notes.unchecked("LauncherOption", "is passed on unchecked", of=of)


def _note_binding(job: Job, launch: Launch, can: Capabilities, notes: Notes) -> None:
    if not launch.launchers:
        notes.add("Binding", Fate.ADJUSTED, "binds OpenMP threads only, through OMP_PLACES and OMP_PROC_BIND")
    elif all(started_by_scheduler(each, can) for each in launch.launchers.values()):
        notes.add("Binding", Fate.SCRIPT, "passed to the launcher")
    elif job.resources.binding:
        notes.unchecked(
            "Binding", "this launcher is not told how to bind", "use its own option, as a LauncherOption"
        )
