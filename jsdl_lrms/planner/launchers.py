"""The launchers that a site has, by name."""

from collections.abc import Mapping

from ..frozen import Frozen, replace
from ..model.launcher import Launcher


class Catalogue(Frozen):
    """The site's launchers over the installed ones. Names ignore case."""

    installed: Mapping[str, Launcher]
    of_site: Mapping[str, Launcher | str]

    def __contains__(self, name: str) -> bool:
        return self._own(name) is not None or name.lower() in self.installed

    def resolve(self, name: str, through: tuple[str, ...] = ()) -> dict[str, Launcher]:
        """What a name stands for, once aliases and choices are followed."""
        if name.lower() in through:
            return {name: Launcher(unavailable=f"the launcher {name} is defined by way of itself")}
        found = self._find(name)
        if isinstance(found, Launcher) and (found.unavailable or not found.choose_from):
            return {name: found}
        names = [found] if isinstance(found, str) else found.choose_from
        return {
            end: launcher
            for each in names
            for end, launcher in self.resolve(each, (*through, name.lower())).items()
        }

    def _own(self, name: str) -> Launcher | str | None:
        return next((each for key, each in self.of_site.items() if key.lower() == name.lower()), None)

    def _find(self, name: str) -> Launcher | str:
        own, installed = self._own(name), self.installed.get(name.lower())
        if isinstance(own, Launcher) and installed:
            # A site changes how an environment starts, and need not say again what that environment is like.
            return replace(
                own,
                environment={**installed.environment, **own.environment},
                libraries=own.libraries or installed.libraries,
                rendezvous=own.rendezvous or installed.rendezvous,
                signature=own.signature or installed.signature,
            )
        return own or installed or Launcher(unavailable=f"no launcher is called {name}")
