"""Renders the templates."""

import re
from collections.abc import Iterable, Mapping, MutableMapping
from pathlib import Path
from typing import Any

import jinja2

from ..model.cluster import Capabilities
from ..model.counts import Counts
from ..model.errors import refusal
from ..model.job import InFileSystem, Text
from ..model.launcher import Launcher
from ..model.plan import Plan
from ..model.tracking import SubmitParams
from ..planner.launch import option_words, started_by_scheduler
from .cache import template_cache
from .quoting import Code, quote

_SHARED = Path(__file__).parents[1] / "templates"
_PLACEHOLDERS = {
    "{processes}": '"$JSDL_PROCESSES"',
    "{nodes}": '"$JSDL_NODES"',
    "{threads}": '"$JSDL_THREADS"',
    "{hostfile}": '"$jsdl_folder/hosts"',
    "{slotfile}": '"$jsdl_folder/slots"',
    "{remote_shell}": '"$jsdl_folder/remote-shell"',
}


class _Environment(jinja2.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """A plain dict, since every include goes through it, and Jinja's ChainMap is slow at that."""
        return {**self.globals, **(d or {})}


class Renderer:
    """`job/NAME` is a shared part and `scheduler/NAME` the back end's; a site's folder overrides both."""

    def __init__(self, scheduler_templates: Path, site_templates: str | None) -> None:
        loaders = [
            jinja2.FileSystemLoader([site_templates] if site_templates else [], encoding="utf-8-sig"),
            jinja2.PrefixLoader({"scheduler": jinja2.FileSystemLoader(scheduler_templates)}),
            jinja2.FileSystemLoader(_SHARED),
        ]
        self._jinja = _Environment(
            loader=jinja2.ChoiceLoader(loaders),
            undefined=jinja2.StrictUndefined,
            # Nothing is evaluated while compiling, so only this file decides what a template compiles to.
            finalize=jinja2.pass_context(lambda _, value: quote(value)),
            optimized=False,
            bytecode_cache=template_cache(Path(__file__).read_bytes()),
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
            cache_size=-1,
            # `{#` is how bash asks for an array's length.
            comment_start_string="{##",
            comment_end_string="##}",
        )
        self._jinja.filters |= {
            "code": Code,
            "quote": quote,
            "option_words": option_words,
            "runs": _runs,
            "words": _words,
            "starter": _starter,
            "patterns": _patterns,
        }

    def render(
        self,
        plan: Plan,
        can: Capabilities,
        context: Mapping[str, object],
        params: SubmitParams | None,
        template: str = "job/script.sh.j2",
    ) -> str:
        mounts = {
            mount.name: f'"${{jsdl_mounts[{place}]}}"' for place, mount in enumerate(plan.command.mounts)
        }

        def word(text: Text) -> Code:
            if isinstance(text, InFileSystem):
                inside = text.path.lstrip("/")
                return Code(mounts[text.file_system] + (quote(f"/{inside}") if inside else ""))
            return quote(text)

        def path(text: Text) -> Code:
            # With ./ in front, no name is an option or one of cd's shortcuts.
            return word(f"./{text}" if isinstance(text, str) and not text.startswith(("/", "./")) else text)

        launchers = plan.launch.launchers
        scheduled = {name for name, launcher in launchers.items() if started_by_scheduler(launcher, can)}
        try:
            return self._jinja.get_template(template).render(
                context,
                plan=plan,
                shape=plan.shape,
                command=plan.command,
                launch=plan.launch,
                site=plan.site,
                params=params,
                word=word,
                path=path,
                started_by_scheduler=scheduled,
                own_starters={name: each for name, each in launchers.items() if name not in scheduled},
            )
        # A site's template is code, and may raise anything.
        except Exception as error:
            where = (
                f"{error.filename}:{error.lineno}: " if isinstance(error, jinja2.TemplateSyntaxError) else ""
            )
            raise refusal(
                f"{where}a template cannot be used: {error!r}", "mend the site's templates"
            ) from None


def _runs(counts: Counts) -> Code:
    return Code(" ".join(str(low) if low == high else f"{low}-{high}" for low, high in counts.runs))


def _words(values: Iterable[object]) -> Code:
    return Code(" ".join(map(quote, values)))


def _patterns(alternatives: str) -> Code:
    """A case pattern for text that contains any of `a|b`."""
    return Code(" | ".join(f"*{quote(text)}*" for text in alternatives.split("|")))


def _starter(launcher: Launcher) -> Code:
    """The arguments of a launcher's own command."""
    placeholder = f"({'|'.join(map(re.escape, _PLACEHOLDERS))})"
    words = (
        "".join(_PLACEHOLDERS.get(part) or quote(part) for part in re.split(placeholder, argument) if part)
        or "''"
        for argument in launcher.command[1:]
    )
    return Code(" ".join(words))
