"""How a parallel environment starts its processes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Launcher:
    """A launcher is data. Plugins and site profiles make them; docs/launchers.md explains the fields."""

    # What the scheduler's own starter, such as srun, must speak to the processes: pmix, pmi2 or none.
    pmi: str | None = None
    # The environment's own starter, for where the scheduler has none or `pmi` is not set.
    # Its first word may list names as `a|b`: the first whose `--version` matches `signature` is taken.
    command: Sequence[str] = ()
    signature: str | None = None
    # The starter takes the variables to pass on as `export_option NAME`.
    export_option: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    # A shell pattern for the libraries of a program that was built for this environment.
    libraries: str | None = None
    # Names of other launchers; the script takes the one that the program was built for.
    choose_from: Sequence[str] = ()
    # A part of the job script that starts the program itself, in place of `pmi` and `command`.
    template: str | None = None
    # Why it cannot be used until a site configures it.
    unavailable: str | None = None
