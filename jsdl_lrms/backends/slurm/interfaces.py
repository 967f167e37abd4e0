"""The back end `slurm`, which chooses among Slurm's commands, slurmrestd and pyslurm."""

from collections.abc import Iterator

from ...model.site import Site
from ..base import Backend, SettingFault
from ..options import directive_faults
from .backend import Slurm
from .options import directive_fault


class AnySlurm(Slurm):
    """The native interfaces are imported only for a site that uses one."""

    interfaces = ("commands", "rest", "pyslurm")

    @classmethod
    def setting_faults(cls, site: Site) -> Iterator[SettingFault]:
        yield from directive_faults(site, directive_fault)
        if site.interface != "commands":
            from .native.settings import setting_faults

            yield from setting_faults(site)

    @classmethod
    def for_site(cls, site: Site) -> type[Backend]:
        if site.interface == "commands":
            return Slurm
        from .native import library, remote, rest

        if site.interface == "pyslurm":
            return library.LibrarySlurm
        return remote.RemoteSlurm if site.remote_home else rest.RestSlurm
