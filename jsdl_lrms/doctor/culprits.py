"""Finding the nodes to blame for a job that fails, with a number of jobs that is linear in the nodes."""

from collections.abc import Callable, Sequence

from ..plugin_api import Finding, Outcome

Group = tuple[str, ...]


def verdicts(
    hosts: Sequence[str], least: int, most: int, attempt: Callable[[list[Group]], list[Finding]]
) -> dict[str, Finding]:
    """Return a finding for each host, by trying groups of `least` to `most`.

    A host is cleared by any group that passes with it. The others are tried in the smallest groups, first
    with each other and then with hosts that were cleared, so that one bad host does not take its group along.
    """
    results: dict[frozenset[str], Finding] = {}
    found: dict[str, Finding] = {}

    def try_groups(groups: list[Group]) -> None:
        new = list({frozenset(group): group for group in groups if frozenset(group) not in results}.values())
        results.update(zip(map(frozenset, new), attempt(new), strict=True))
        for group in groups:
            for host in group:
                if host not in found or found[host].outcome is Outcome.FAILED:
                    found[host] = results[frozenset(group)]

    def having(outcome: Outcome) -> list[str]:
        return [host for host in hosts if found[host].outcome is outcome]

    try_groups(first := _covering(hosts, least, most))
    if least > 1 and len(suspects := having(Outcome.FAILED)) > least:
        try_groups(_windows(suspects, range(len(suspects)), least))
    if least > 1 and len(cleared := having(Outcome.OK)) >= least - 1:
        suspects = having(Outcome.FAILED)
        partners = _windows(cleared, range(len(suspects)), least - 1)
        try_groups([(host, *others) for host, others in zip(suspects, partners, strict=True)])
    # Where a large group failed although each of its hosts passed in a small one, it is all that is known.
    for group in first:
        if all(found[host].outcome is Outcome.OK for host in group):
            failure = results[frozenset(group)]
            found |= dict.fromkeys(group if failure.outcome is Outcome.FAILED else (), failure)
    return found


def _covering(hosts: Sequence[str], least: int, most: int) -> list[Group]:
    """Return groups that have all the hosts. Each of several hosts shares one with the group before."""
    size = max(least, min(most, len(hosts)))
    shared = min(1, size - 1)
    return _windows(hosts, range(0, len(hosts) - shared, size - shared), size)


def _windows(hosts: Sequence[str], starts: range, size: int) -> list[Group]:
    return [tuple(hosts[(start + step) % len(hosts)] for step in range(size)) for start in starts]
