"""Which files make up a site."""

import os
import re
from difflib import get_close_matches
from pathlib import Path

from platformdirs import PlatformDirs

from ..model.errors import refusal

DEFAULT = "default"
SiteName = str | os.PathLike[str]


def folders() -> list[Path]:
    """The system's, and last the user's."""
    return [folder / "sites" for folder in PlatformDirs("jsdl-lrms").iter_config_paths()][::-1]


def searched() -> str:
    return " or ".join(map(str, folders()))


def named_profiles() -> dict[str, list[Path]]:
    profiles: dict[str, list[Path]] = {}
    for folder in folders():
        for path in folder.glob("*.toml"):
            profiles.setdefault(path.stem, []).append(path)
    return dict(sorted(profiles.items()))


def chosen(site: SiteName | None) -> SiteName | None:
    """The site that the caller or the environment names."""
    return site if site is not None else os.environ.get("JSDL_LRMS_SITE") or None


def is_path(site: SiteName) -> bool:
    return not isinstance(site, str) or "/" in site or site.endswith(".toml")


def files_of(site: SiteName | None) -> list[Path]:
    """Later files outrank earlier ones. Only the default site may have none."""
    if site is not None and is_path(site):
        return [Path(site)]
    profiles = named_profiles()
    if site is None or site in profiles:
        return profiles.get(str(site or DEFAULT), [])
    near = get_close_matches(str(site), profiles, n=1)
    raise refusal(
        f"there is no site profile {site!r} in {searched()}",
        f"did you mean {near[0]}?" if near else "see `jsdl site list`, or name a file as ./FILE",
    )


def place_for(site: str) -> Path:
    """Where a new profile goes."""
    if not (is_path(site) or re.fullmatch(r"\w[\w.+-]*", site)):
        raise refusal(f"{site!r} cannot be the name of a site", "use letters, digits, - and _")
    path = Path(site) if is_path(site) else folders()[-1] / f"{site}.toml"
    if os.path.lexists(path):
        raise refusal(f"{path} exists, and is left as it is", "choose another name, or - to print the draft")
    return path
