"""Joins a job's script from its templates and the run-time's files."""

from collections.abc import Mapping, MutableMapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from ..frozen import replace
from ..model.cluster import Capabilities
from ..model.errors import Refused, refusal
from ..model.plan import Plan
from ..model.tracking import SubmitParams
from ..planner.launch import started_by_scheduler
from .cache import template_cache
from .filters import FILTERS, own_starter, starter_words, word, words
from .job_script import script_settings
from .quoting import Code, quote
from .runtime import runtime_files
from .settings import job_settings, thread_variables, worker_settings
from .size import counts_cpus, needs_hostfile, size_steps

_SHARED = Path(__file__).parents[1] / "templates"
# In a site's templates, these folders can only replace files of ours.
_OUR_FOLDERS = ("job", "flow", "sweep", "runtime", "scheduler")
# What shellcheck says of a run-time of which each job uses only a part.
_UNCHECKED = Code("SC2030,SC2031,SC2034,SC2119,SC2120,SC2154,SC2317,SC2329")


class _Environment(jinja2.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """A plain dict, since every include goes through it, and Jinja's ChainMap is slow at that."""
        return {**self.globals, **(d or {})}


class Renderer:
    """Renders one back end's scripts. Its files are `scheduler/NAME`; a site's folder overrides any file."""

    def __init__(self, scheduler_templates: Path, site_templates: str | None) -> None:
        self._folders = scheduler_templates, site_templates
        self._loader = jinja2.ChoiceLoader(
            [
                jinja2.FileSystemLoader([site_templates] if site_templates else [], encoding="utf-8-sig"),
                jinja2.PrefixLoader({"scheduler": jinja2.FileSystemLoader(scheduler_templates)}),
                jinja2.FileSystemLoader(_SHARED),
            ]
        )
        self._jinja = _Environment(
            loader=self._loader,
            undefined=jinja2.StrictUndefined,
            # Nothing is evaluated while compiling, so only this file decides what a template compiles to.
            finalize=jinja2.pass_context(lambda _, value: quote(value)),
            optimized=False,
            bytecode_cache=template_cache(
                Path(__file__).read_bytes() + Path(__file__).with_name("filters.py").read_bytes()
            ),
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
            cache_size=-1,
            # `{#` is how bash asks for an array's length.
            comment_start_string="{##",
            comment_end_string="##}",
        )
        self._jinja.filters |= FILTERS
        self._runtime, self._check = cache(self._join), cache(self._check_folders)

    def render(
        self,
        plan: Plan,
        can: Capabilities,
        context: Mapping[str, object],
        params: SubmitParams | None,
        template: str = "job/script.sh.j2",
    ) -> str:
        try:
            self._check()
            return self._jinja.get_template(template).render(
                {**context, **self._of_job(plan, can, context, params)},
                plan=plan,
                shape=plan.shape,
                command=plan.command,
                launch=plan.launch,
                site=plan.site,
                params=params,
                runtime=self._runtime,
                unchecked=_UNCHECKED,
            )
        except Refused:
            raise
        # A site's template is code, and may raise anything.
        except Exception as error:
            where = (
                f"{error.filename}:{error.lineno}: " if isinstance(error, jinja2.TemplateSyntaxError) else ""
            )
            raise refusal(
                f"{where}a template cannot be used: {error!r}", "mend the site's templates"
            ) from None

    def _of_job(
        self, plan: Plan, can: Capabilities, context: Mapping[str, Any], params: SubmitParams | None
    ) -> dict[str, object]:
        """What the templates of a job that runs an application are told."""
        shape, launch, command, sweep = plan.shape, plan.launch, plan.command, context.get("sweep")
        own = {name: each for name, each in launch.launchers.items() if not started_by_scheduler(each, can)}
        starters = {
            name: context["starter"](each)
            if name not in own
            else [name]
            if each.template
            else own_starter(each, launch.options)
            for name, each in launch.launchers.items()
        }
        hostfile = needs_hostfile(plan, bool(own))
        features = {
            "array": sweep,
            "fill": sweep and sweep.templates,
            "follows": "flow" in context,
            "shrinks": context.get("shrinks"),
            "sizes": shape.moldable or counts_cpus(shape),
            "hostfile": hostfile,
            "mpiexec": not can.starts_processes,
            "workers": sweep and sweep.workers,
        }
        used = [name for name, value in features.items() if value]
        settings = job_settings(plan, params) | {
            "is_array": bool(sweep),
            "is_in_subfolder": bool(sweep and sweep.subfolder),
            "continues": _continuation(plan, can, context),
            "shrinks": "shrinks" in used,
            "file_lag": plan.site.file_lag if "follows" in used else None,
            "needs_hosts": hostfile or counts_cpus(shape) or bool(starters and plan.placement.exclusive),
        }
        settings |= script_settings(plan, can, params)
        if sweep and sweep.workers:
            settings |= worker_settings(plan, sweep.workers, sweep.size)
        return {
            "in_workers": "workers" in used,
            "application": words([word(plan, it) for it in (command.executable, *command.arguments)]),
            "settings": {**settings, **context.get("settings", {})},
            "size_steps": size_steps(replace(shape, nodes=None) if plan.tasks else shape, hostfile=hostfile),
            "thread_variables": list(thread_variables(plan)),
            "environment": [
                Code(f"{name}={word(plan, value)}")
                for name, value in command.environment.items()
                if not (launch.parallel and name == "OMP_NUM_THREADS")
            ],
            "own_starters": own,
            "starters": {name: starter_words(each) for name, each in starters.items()},
            "uploads": {upload.name: upload for upload in plan.uploads},
            "runtime_files": runtime_files(plan, stored=bool(params), own_starter=bool(own), features=used),
        }

    def _join(self, *names: str) -> Code:
        """The run-time's files of these names, as they are. A back end may lack a `scheduler/NAME`."""
        own = {f"scheduler/{path.stem}" for path in self._folders[0].glob("*.sh")}
        wanted = (name for name in names if name in own or not name.startswith("scheduler/"))
        paths = (f"{name}.sh" if name in own else f"runtime/{name}.sh" for name in wanted)
        texts = {path: self._loader.get_source(self._jinja, path)[0].rstrip() for path in paths}
        return Code("\n".join(f"# ---- {path} ----\n{text}\n" for path, text in texts.items()))

    def _check_folders(self) -> None:
        """Refuses templates that would be passed over, as those of an earlier release would."""
        scheduler, site = self._folders
        mend = "the changelog of 0.2.0 says what has taken its place"
        if not (scheduler / "functions.sh").is_file():
            raise refusal(f"the back end has no functions.sh in {scheduler}", f"upgrade its plugin; {mend}")
        for folder in _OUR_FOLDERS if site else ():
            theirs, ours = Path(site or "", folder), scheduler if folder == "scheduler" else _SHARED / folder
            for path in sorted((*theirs.rglob("*.sh.j2"), *theirs.rglob("*.sh"))):
                if not (ours / path.relative_to(theirs)).is_file():
                    raise refusal(f"the template {path} replaces no part of the job script", mend)


def _continuation(plan: Plan, can: Capabilities, context: Mapping[str, Any]) -> str | None:
    """Where a job that restarts at its time limit gets its time anew, if it does."""
    if can.kills_scripts:
        return "elsewhere" if "flow" in context and context["flow"].continues else None
    return "here" if "restart" in plan.own_verbs and not plan.site.untrusted else None
