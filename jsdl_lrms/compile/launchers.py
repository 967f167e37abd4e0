"""The installed launchers, as one site's scheduler can start them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from ..frozen import replace
from ..model.launcher import Launcher


@dataclass(frozen=True)
class SiteLaunchers(Mapping[str, Launcher]):
    """A launcher whose protocol the scheduler's starter lacks falls back on its own command."""

    installed: Mapping[str, Launcher]
    # Gives the starter's name for a protocol, or None if it lacks it.
    pmi_for: Callable[[str], str | None]
    # So that one plan waits only once for a scheduler that is silent.
    _answers: dict[str, str | None] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Launcher:
        launcher = self.installed[name]
        if launcher.pmi is None or launcher.pmi == "none" or not launcher.command:
            return launcher
        if launcher.pmi not in self._answers:
            self._answers[launcher.pmi] = self.pmi_for(launcher.pmi)
        return replace(launcher, pmi=self._answers[launcher.pmi])

    def __contains__(self, name: object) -> bool:
        return name in self.installed

    def __iter__(self) -> Iterator[str]:
        return iter(self.installed)

    def __len__(self) -> int:
        return len(self.installed)
