"""From a site's name to its settings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

from .. import plugins
from ..model.errors import Fault, Refused, refusal
from ..model.launcher import Launcher
from ..model.site import Site
from .building import Problem, build_site, hint
from .finding import SiteName, chosen, files_of
from .profile import Profile, read_profile
from .rules import Invalid


def load_site(name: SiteName | None, backend: str | None = None) -> Site:
    """`backend` outranks the profile's own. A default profile for another back end is passed over."""
    name = chosen(name)
    site = site_from([read_profile(path) for path in files_of(name)])
    if not (backend and site.backend) or backend.lower() == site.backend.lower():
        return site
    if name is None:
        return Site()
    if site.ssh:
        raise refusal(
            f"the site {name} is {site.backend} on {site.ssh}, so it cannot be used with {backend}",
            "leave out the back end, or choose another site",
        )
    return replace(site, backend=backend, directives=())


def site_from(profiles: Sequence[Profile]) -> Site:
    settings = merged_settings(profiles)
    site, problems = build_site(settings)
    if faults := [_placed(problem, profiles) for problem in (*problems, *_dangling(site))]:
        raise Refused(*sorted(faults, key=lambda fault: (fault.file, fault.line)))
    return site


def merged_settings(profiles: Sequence[Profile]) -> dict[str, Any]:
    """Tables merge key by key; any other value, a list too, replaces the earlier one."""
    return reduce(_merged, map(_anchored, profiles), {})


def _merged(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    return dict(under) | {
        name: _merged(under[name], value)
        if isinstance(value, dict) and isinstance(under.get(name), dict)
        else value
        for name, value in over.items()
    }


def _anchored(profile: Profile) -> Mapping[str, Any]:
    folder = profile.settings.get("templates")
    if not (folder and isinstance(folder, str)):
        return profile.settings
    return {**profile.settings, "templates": str(profile.path.resolve().parent / folder)}


def _dangling(site: Site) -> Iterator[Problem]:
    """Settings that name something that is not there."""
    if site.backend and site.backend.lower() not in (backends := plugins.backends()):
        yield ("backend",), Invalid(f"there is no back end {site.backend!r}", hint(site.backend, backends))
    if site.templates and not _is_folder(site.templates):
        yield ("templates",), Invalid(f"{site.templates} is not a folder", "give its path from the profile")
    launchers = site.launchers or {}
    own = {name.lower() for name, each in launchers.items() if not isinstance(each, str)}
    for name, each in launchers.items():
        known = sorted({*own, *plugins.launchers()})
        others = each.choose_from if isinstance(each, Launcher) else [each]
        choices = [*known, *map(str.lower, launchers)] if isinstance(each, Launcher) else known
        for other in filter(None, others or ()):
            if other.lower() not in choices:
                yield ("launchers", name), Invalid(f"there is no launcher {other!r}", hint(other, known))


def _is_folder(path: str) -> bool:
    try:
        return Path(path).is_dir()
    except OSError:
        return False


def _placed(problem: Problem, profiles: Sequence[Profile]) -> Fault:
    key, invalid = problem
    profile = next(profile for profile in reversed(profiles) if key in profile.lines)
    return Fault(
        file=str(profile.path),
        line=profile.lines[key],
        element=".".join(key),
        cause=invalid.cause,
        mend=invalid.mend,
    )
