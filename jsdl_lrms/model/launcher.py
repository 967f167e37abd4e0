"""How a parallel environment starts its processes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Launcher:
    """A launcher is data. Plugins and site profiles make them; docs/guides/launchers.md has the fields."""

    # What the scheduler's own starter, such as srun, must speak to the processes: pmix, pmi2 or none.
    pmi: str | None = None
    # The environment's own starter, for where the scheduler has none or `pmi` is not set.
    # Its first word may list names as `a|b`: the first whose `--version` matches `signature` is taken.
    command: Sequence[str] = ()
    signature: str | None = None
    # Set for the starter and the processes, under the document's Environment.
    environment: Mapping[str, str] = field(default_factory=dict)
    # Parts of the names of the libraries, as `a|b`, of a program that was built for this environment.
    libraries: str | None = None
    # Names of other launchers; the script takes the one that the program was built for.
    choose_from: Sequence[str] = ()
    # A part of the job script that sets `jsdl_starter`, in place of `command`.
    template: str | None = None
    most_nodes: int | None = None
    # Why it cannot be used until a site configures it.
    unavailable: str | None = None
