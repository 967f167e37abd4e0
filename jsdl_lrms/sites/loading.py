"""From a site's name to its settings."""

import os
from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from .. import plugins
from ..frozen import replace
from ..model.errors import Fault, Refused, refusal
from ..model.site import Site
from .access import redirected
from .building import Problem, build_site
from .cross_checks import cross_check
from .finding import SiteName, chosen, files_of
from .profile import Profile, read_profile


def load_site(name: SiteName | None, backend: str | None = None) -> Site:
    """`backend` outranks the profile's own. A default profile for another back end is passed over."""
    name = chosen(name)
    site = site_from([read_profile(path) for path in files_of(name)])
    if path := os.environ.get("JSDL_LRMS_REDIRECT"):
        return _redirect(site, backend, path)
    if not (backend and site.backend) or backend.lower() == site.backend.lower():
        return site
    if name is None:
        return Site()
    if any(kind.is_simulated for _, kind in plugins.backends().loadable(site.backend.lower())):
        # Or a unit test would queue real jobs.
        raise refusal(
            f"the site {name} is a {site.backend} cluster, and not {backend}", "leave out the back end"
        )
    if site.ssh:
        raise refusal(
            f"the site {name} is {site.backend} on {site.ssh}, so it cannot be used with {backend}",
            "leave out the back end, or choose another site",
        )
    return replace(site, backend=backend, directives=(), backend_settings={})


def _redirect(site: Site, backend: str | None, path: str) -> Site:
    """So that code under test reaches no real cluster, whatever site it names."""
    target = site_from([read_profile(Path(path))])
    if backend and backend.lower() != target.backend:
        raise refusal(
            f"every site is a {target.backend} cluster, and not {backend}", "leave out the back end"
        )
    return site if site.backend == target.backend else redirected(site, target)


def site_from(profiles: Sequence[Profile]) -> Site:
    settings = merged_settings(profiles)
    site, problems = build_site(settings)
    if faults := [_placed(problem, profiles) for problem in (*problems, *cross_check(site))]:
        raise Refused(*sorted(dict.fromkeys(faults), key=lambda fault: (fault.file, fault.line)))
    return site


def site_of_options(**settings: object) -> Site:
    """Settings from a command line, held to the rules of a profile."""
    site, problems = build_site({name: value for name, value in settings.items() if value is not None})
    if problems:
        raise Refused(*(Fault(element=key[0], cause=each.cause, mend=each.mend) for key, each in problems))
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
