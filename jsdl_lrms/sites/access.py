"""The part of a site that is stored with each job."""

from typing import Any

from ..frozen import replace
from ..model.site import Site

_ALWAYS = ("backend", "ssh", "ssh_options", "environment", "command_timeout", "patience", "file_lag")
# These are stored only where they are set, so that a site equals its records from before they existed.
_WHERE_SET = ("interface", "rest_url", "rest_ca_file", "rest_version", "rest_user", "remote_home")


def access_of(site: Site) -> dict[str, Any]:
    """Return, as JSON's types, the settings that reach a job again, whatever becomes of the profile."""
    chosen = [name for name in _WHERE_SET if getattr(site, name) != getattr(Site, name)]
    access = {name: getattr(site, name) for name in (*_ALWAYS, *chosen)}
    return access | {"ssh_options": list(site.ssh_options), "environment": dict(site.environment)}


def redirected(site: Site, target: Site) -> Site:
    """Return a site with the queues, applications and caps of `site`, at the scheduler of `target`."""
    of_scheduler = ("backend_settings", "directives", "job_folders", "templates", "resource_style")
    return replace(site, **{name: getattr(target, name) for name in (*_ALWAYS, *_WHERE_SET, *of_scheduler)})
