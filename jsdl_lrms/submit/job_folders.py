"""Where on the cluster the jobs' folders are."""

import re
from collections.abc import Mapping
from pathlib import Path
from string import Template

from ..backends.base import Backend
from ..model.errors import refusal


def job_folders(backend: Backend, home: Path) -> str:
    """`home` is the store's."""
    site = backend.site
    place = site.job_folders or ("~/.local/state/jsdl-lrms/jobs" if site.ssh else None)
    folders = _expanded(place, backend.environment()) if place else f"{home}/jobs"
    # Schedulers mangle these in the path of a log.
    if "\\" in folders or not folders.isprintable() or not folders.startswith("/"):
        cause = f"the place for job folders, {folders!r}, must be absolute, printable and with no backslash"
        raise refusal(cause, "set JSDL_LRMS_HOME, or job_folders in the site profile")
    return folders.rstrip("/")


def _expanded(place: str, variables: Mapping[str, str]) -> str:
    try:
        return Template(re.sub(r"^~(?=/|$)", "${HOME}", place)).substitute(variables)
    except (KeyError, ValueError) as error:
        raise refusal(f"job_folders is {place}, and {error} is not set on the cluster") from None
