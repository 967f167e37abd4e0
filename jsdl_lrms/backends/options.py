"""What the schedulers' escape hatches share."""

import re
from collections.abc import Callable, Iterable, Iterator

from ..model.plan import Plan
from ..model.site import Site
from .base import Directive, SettingFault


def split_options(line: str) -> list[str]:
    """A line may hold several options. It gives none where quotes leave it unclear what is a value."""
    options = re.split(r"\s+(?=--?[A-Za-z])", line.strip())
    return [] if len(options) > 1 and re.search(r"""["'\\]""", line) else options


def directive_faults(site: Site, fault_of: Callable[[Site, str], str | None]) -> Iterator[SettingFault]:
    """Yield a fault for each of a profile's directives for which `fault_of` gives a cause."""
    for text in filter(None, site.directives or ()):
        if cause := fault_of(site, text):
            yield SettingFault("directives", cause, "correct it, or remove it")


def explain_clash(plan: Plan, option: str, rivals: Iterable[Directive]) -> tuple[str, str]:
    """The cause and the mend. `rivals` are the planned directives that set the same thing."""
    because = next((rival.because for rival in rivals), ())
    placement, defaults = plan.placement, plan.site.defaults
    queue = plan.site.queues.get(placement.queue or "")
    longest = queue and queue.max_wall_time
    time = min(defaults.wall_time, longest) if defaults.wall_time and longest else defaults.wall_time
    for element, setting, is_default in (
        ("WallTime", "wall_time", plan.wall_time == time),
        ("Queue", "queue", placement.queue == defaults.queue),
        ("JobProject", "account", placement.account == defaults.account),
        ("QoS", "qos", placement.qos == defaults.qos),
    ):
        if element not in because:
            continue
        if is_default and plan.elements.isdisjoint(because):
            cause = f"{option} clashes with {setting} under [defaults] in the site profile"
            return cause, f"say it with the element {element}, which outranks the default"
        return f"{option} clashes with what the plan sets", f"say it with the element {element}"
    return f"{option} clashes with what the plan sets", "say it with the JSDL element"
