"""Writes a planned job as a plain script for sbatch or qsub, as a person would."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...frozen import replace
from ...model.errors import Fault, Refused, by_line
from ...model.job import InFileSystem, Job, Text
from ...model.log_names import symbols, with_job_name
from ...model.plan import Plan
from ...model.script import ARRAY_INDEX, Script, array_indices, array_spec, is_one_range
from ...model.source import Source
from .body import is_shell
from .reader import DIALECTS
from .rewriting import is_csh, mpiexec, rewritten, without_directives

_PLAIN = re.compile(r"[\w./:+@%=,^&|*()\[\]-]*", re.ASCII)
_CD_BACK = re.compile(r'cd "?\$\{?(PBS_O_WORKDIR|SLURM_SUBMIT_DIR)\}?"?( \|\| exit( \d+)?)?')
_USUAL_LOGS = {
    "slurm": ("slurm-%j.out", "slurm-%A_%a.out"),
    "pbs": ("%x.o%j", "%x.o%A.%a"),
}
# PBS puts no id in the name of a log, so the script opens such a log itself.
_IN_THE_SHELL = {
    "%j": "${PBS_JOBID%%.*}",
    "%A": "${PBS_ARRAY_ID%%[*}",
    "%a": "${PBS_ARRAY_INDEX}",
    "%x": "${PBS_JOBNAME}",
    "%u": "${USER}",
    "%N": "${HOSTNAME%%.*}",
}
_OPENS_LOGS = re.compile(r'^exec >(>?)"([^"\n]*)" 2>(?:&1|>?"([^"\n]*)")\n', re.MULTILINE)


def with_logs_as_asked(job: Job) -> Job:
    """Undoes what `write_script` does on PBS for logs that are named after the job's id."""
    application = job.application
    script = application.script
    found = script and script.scheduler == "pbs" and _OPENS_LOGS.search(script.text)
    if not (script and found and application.output == application.error == "/dev/null"):
        return job
    symbol_of = {code: symbol for symbol, code in _IN_THE_SHELL.items()} | {"%": "%%"}
    codes = re.compile("|".join(map(re.escape, symbol_of)))
    output, error = (
        codes.sub(lambda code: symbol_of[code[0]], each) for each in (found[2], found[3] or found[2])
    )
    if re.search(r"[$`\\]", output + error):
        return job
    # As a directive it keeps its line's number, and is left out like the others.
    script = replace(script, text=f"{script.text[: found.start()]}#$ -o\n{script.text[found.end() :]}")
    changed = replace(application, script=script, output=output, error=error, append_output=bool(found[1]))
    source, job = job._source, replace(job, application=changed)
    object.__setattr__(job, "_source", source)
    return job


def write_script(job: Job, plan: Plan, options: Sequence[str], to: str) -> str:
    """`options` are those that the scheduler's back end gives for the plan. Raises `Refused`."""
    script = job.application.script or Script(text="#!/bin/bash\n", scheduler=to)
    writer = _Writer(job, plan, script, to, [*options])
    writer.add_array()
    writer.add_warning()
    writer.add_directory()
    writer.add_streams()
    writer.add_environment()
    return writer.text()


@dataclass
class _Writer:
    job: Job
    plan: Plan
    script: Script
    to: str
    options: list[str]
    # Lines of the shell that come before the body, each with the element that needs it.
    commands: list[tuple[str, str]] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)

    def refuse(self, element: str, cause: str, mend: str = "remove it", of: str | None = None) -> None:
        source = self.job._source or Source()
        rows = (each for each in source.elements if each.name == element and of in (None, each.of))
        row = next(rows, None)
        name, line = (row.written or element, row.line) if row else (element, None)
        self.faults.append(Fault(element=name, line=line or 1, cause=cause, mend=mend))

    def add_array(self) -> None:
        if not (array := self.script.array):
            return
        indices = array_indices(array)
        if self.to == "slurm" or is_one_range(indices):
            spec = array_spec(indices, self.plan.placement.max_running)
            self.options.append(f"--array={spec}" if self.to == "slurm" else f"-J {spec}")
        else:
            cause = "an array of PBS's is one range, with two members or more"
            self.refuse("Environment", cause, "submit it with jsdl, which takes any indices", ARRAY_INDEX)
        if self.to == "pbs" and "-r n" in self.options:
            self.refuse("Rerunnable", "PBS takes no array that cannot be run again")

    def add_warning(self) -> None:
        if (warning := self.plan.warning) and self.to == "slurm" and self.job.application.script:
            self.options.append(f"--signal=B:{warning.signal}@{warning.seconds}")
        elif warning:
            self.refuse("WarningSignal", "no directive sends this signal", "submit it with jsdl, which does")

    def add_directory(self) -> None:
        directory = self.plan.command.directory
        starts_at_home = directory is None and self.script.scheduler == "pbs" and self.job.application.script
        if starts_at_home and self.to == "pbs":
            return
        if isinstance(directory, InFileSystem) and directory.file_system != "HOME":
            self.refuse("WorkingDirectory", "only jsdl knows where a file system is", "give a path")
        elif isinstance(directory, InFileSystem) or starts_at_home:
            inside = directory.path.strip("/") if isinstance(directory, InFileSystem) else ""
            self.commands.append(
                ("WorkingDirectory", f"cd ~{f'/{shlex.quote(inside)}' if inside else ''} || exit")
            )
        elif self.to == "slurm":
            self.options += [f"--chdir={directory}"] if directory else []
        else:
            steps = [] if directory and directory.startswith("/") else ['"$PBS_O_WORKDIR"']
            steps += [shlex.quote(directory)] if directory else []
            self.commands.append(("WorkingDirectory", f"cd {'/'.join(steps)} || exit"))

    def add_streams(self) -> None:
        application = self.job.application
        output = self._log("Output", application.output, application.output_pattern)
        error = self._log("Error", application.error, application.error_pattern)
        is_usual = output is None or any(output in names for names in _USUAL_LOGS.values())
        appends = application.append_output and not symbols(output or "%j") & {"j", "A"}
        if is_usual and error in (None, output):
            self.options += ["-j oe"] if self.to == "pbs" else []
        elif self.to == "slurm":
            self.options += [f"--output={output}"] if output else []
            self.options += [f"--error={error}"] if error not in (None, output) else []
            self.options += ["--open-mode=append"] if appends else []
        elif not (output in _USUAL_LOGS["pbs"] and error == (output or "").replace(".o", ".e")):
            self._add_logs_on_pbs(output, error, appends)
        if given := self._path("Input", application.input):
            if self.to == "slurm":
                self.options.append(f"--input={given.replace('%', '%%')}")
            else:
                self.commands.append(("Input", f"exec <{shlex.quote(given)}"))

    def _add_logs_on_pbs(self, output: str | None, error: str | None, appends: bool) -> None:
        logs = {"-o": output} | ({} if error == output else {"-e": error})
        named = {option: with_job_name(log, self.plan.name) for option, log in logs.items() if log}
        directory = self.plan.command.directory
        is_fixed = all(
            symbols(log) <= {"a"} and not re.search(r"%\d|:|[^ -~]", log) for log in named.values()
        )
        if is_fixed and not appends and not isinstance(directory, InFileSystem):
            self.options += ["-j oe"] if error == output else []
            for option, log in named.items():
                path = re.sub("%[a%]", lambda found: "%" if found[0] == "%%" else "^array_index^", log)
                self.options.append(f"{option} {posixpath.join(directory or '', path)}")
            return

        def opened(log: str | None) -> str:
            pattern = re.sub(r'[$`"\\]', r"\\\g<0>", log or _USUAL_LOGS["pbs"][0])
            if re.search(r"%\d", pattern.replace("%%", "")):
                self.refuse("Output", "PBS cannot pad a number in the name of a log", "leave out the width")
            codes = _IN_THE_SHELL | ({} if self.script.array else {"%A": _IN_THE_SHELL["%j"]})
            return f'>{">" * appends}"{re.sub("%.", lambda found: codes.get(found[0], "%"), pattern)}"'

        self.options += ["-j oe", "-o /dev/null"]
        self.commands.append(
            ("Output", f"exec {opened(output)} 2{'>&1' if error == output else opened(error)}")
        )

    def _log(self, element: str, text: Text | None, is_pattern: bool) -> str | None:
        path = self._path(element, text)
        return path if is_pattern or path is None else path.replace("%", "%%")

    def _path(self, element: str, text: Text | None) -> str | None:
        if isinstance(text, InFileSystem):
            self.refuse(
                element, "no directive names a file by its file system or by ~", "give its whole path"
            )
            return None
        return text

    def add_environment(self) -> None:
        inherited = list(self.job.resources.inherited_variables)
        inherits_all = "*" in inherited or not self.job.application.script
        listed = [name for name in inherited if name.isidentifier()]
        if len(listed) + inherited.count("*") < len(inherited):
            self.refuse("InheritedVariable", "no directive takes a pattern of names", "list each variable")
        self.commands += [("Module", f"module load {name}") for name in self.plan.command.modules]
        for name, text in self.plan.command.environment.items():
            if name == ARRAY_INDEX or (value := self._path("Environment", text)) is None:
                continue
            if self.job.application.script and re.fullmatch(r"[\w./:+@-]+", value):
                listed.append(f"{name}={value}")
            else:
                self.commands.append(("Environment", self._export(name, shlex.quote(value))))
        if self.to == "pbs":
            self.options += ["-V"] * inherits_all + [f"-v {','.join(listed)}"] * bool(listed)
        elif listed or not inherits_all:
            self.options.append(f"--export={','.join(['ALL'] * inherits_all + listed) or 'NONE'}")
        if (
            self.to == "slurm" != self.script.scheduler
            and not inherits_all
            and self.plan.shape.total_cpus > 1
        ):
            # Or srun, and an mpirun that uses it, would pass none of the script's variables on.
            self.commands.append(("Script", self._export("SLURM_EXPORT_ENV", "ALL")))
        tasks = self.plan.tasks
        sets_threads = (
            self.script.scheduler == "pbs" != self.to and tasks and tasks.cpus_per_node and tasks.threads
        )
        if self.plan.launch.parallel or (sets_threads and "OMP_NUM_THREADS" not in self.script.text):
            threads = ",".join(map(str, self.plan.shape.least_threads))
            self.commands.append(("ThreadsPerProcess", self._export("OMP_NUM_THREADS", threads)))
        for limit in self.plan.ulimits:
            share = -(-limit.value // self.plan.shape.least_processes) if limit.shared else limit.value
            self.commands.append(("Limits", f"ulimit -{limit.flag} {share}"))

    def _export(self, name: str, value: str) -> str:
        return f"setenv {name} {value}" if is_csh(self.script) else f"export {name}={value}"

    def _launch(self) -> Iterator[str]:
        command, launch, shape = self.plan.command, self.plan.launch, self.plan.requested_shape
        words = [*command.wrapper, self._path("Executable", command.executable) or ""]
        words += [self._path("Argument", each) or "" for each in command.arguments]
        pmi = next(iter(launch.launchers.values())).pmi if len(launch.launchers) == 1 else None
        if shape.moldable and launch.launchers:
            self.refuse(
                "Parallelism", "only jsdl fits the processes to the nodes that a job gets", "give one size"
            )
        if launch.launchers and self.to == "slurm" and pmi:
            yield f"srun --mpi={pmi} --ntasks={shape.least_processes}"
            yield f"--cpus-per-task={shape.cpus_per_process or 1}"
        elif launch.launchers:
            yield (
                mpiexec(shape.least_processes) if self.to == "pbs" else f"mpiexec -n {shape.least_processes}"
            )
        yield from launch.options
        yield shlex.join(words)

    def text(self) -> str:
        body = rewritten(self.script, self.to, self.plan)
        self.faults += body.faults
        self.commands += [("Script", self._export(*each)) for each in body.variables.items()]
        lines = [line for line in without_directives(body.text) if line is not None]
        first = lines.pop(0) if lines[0].startswith("#!") else "#!/bin/bash"
        lines += [] if self.job.application.script else [" ".join(self._launch())]
        self._drop_needless_cd(lines)
        for element, command in self.commands:
            is_of_sh = command.startswith(("exec ", "ulimit "))
            if not is_shell(self.script.interpreter) or (is_of_sh and is_csh(self.script)):
                cause = f"this takes the line `{command}`, which {self.script.interpreter[0]} cannot run"
                self.refuse(element, cause, "submit it with jsdl")
        if self.faults:
            file = self.job._source.file if self.job._source else None
            raise Refused(*by_line(replace(each, file=file) for each in self.faults))
        marker = DIALECTS[self.to].SYNTAX.marker
        header = [f"#!{self.script.shell}" if self.script.shell else first]
        header += [f"{marker} {_quoted(option)}" for option in self.options]
        parts = (
            "\n".join(header),
            "\n".join(command for _, command in self.commands),
            "\n".join(lines).strip("\n"),
        )
        return "\n\n".join(filter(None, parts)) + "\n"

    def _drop_needless_cd(self, lines: list[str]) -> None:
        """A script for PBS that first goes where it was submitted is there already on Slurm."""
        first = next((at for at, line in enumerate(lines) if line.strip()[:1] not in ("", "#")), None)
        is_moved = self.script.scheduler == "pbs" != self.to and self.plan.command.directory is None
        if is_moved and first is not None and _CD_BACK.fullmatch(lines[first].strip()):
            del lines[first]
            self.commands = [each for each in self.commands if each[0] != "WorkingDirectory"]


def _quoted(option: str) -> str:
    found = re.fullmatch(r"(--[\w-]+=|-\w )(.*)", option, re.DOTALL)
    if not found or _PLAIN.fullmatch(found[2]):
        return option
    return found[1] + '"' + found[2].replace('"', '"\'"\'"').replace("\n", " ") + '"'
