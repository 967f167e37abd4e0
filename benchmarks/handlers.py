"""Jobs that succeed under injected failures, with and without handlers.

Each of 20 tasks fails by a seeded chance. The plain job tries once. The other meets the same failures, but a
handler restarts it once and then starts a fallback job.
"""

import random
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from jsdl_lrms import Application, Client, Event, Flow, Job

from .bench import cluster, plot

TASKS, PERCENTAGES, SEED = 20, (10, 30, 50), 1
# A try fails if the line of its number in the file $0 says so.
READ = 'echo >>"$1.tries"; sed -n "$(wc -l <"$1.tries")p" "$0" | grep -qx ok && touch "$1.result"'


def reading(name: str, luck: Path, task: Path) -> Job:
    arguments = ["-c", READ, str(luck), str(task)]
    return Job(name=name, application=Application(executable="bash", arguments=arguments))


def with_handlers(luck: Path, task: Path) -> Flow:
    """Reads disk D twice, and then disk B."""
    again = Event(messages=["process failure"], conditions=["attempt < 2"], handlers=["restart"])
    other = Event(messages=["process failure"], conditions=["attempt = 2"], handlers=["read B"])
    first = replace(reading("read D", luck, task), events=[again, other])
    return Flow(jobs=[first, reading("read B", luck, task)], order="read D")


def trial(client: Client, percentage: int, chance: random.Random) -> dict[str, tuple[int, int]]:
    """The tasks that left their result, and the tries that all took. Both kinds meet the same failures."""
    folder = Path(str(percentage)).absolute()
    folder.mkdir()
    ids = []
    for number in range(TASKS):
        luck = folder / f"luck-{number}"
        luck.write_text("".join("fail\n" if chance.random() * 100 < percentage else "ok\n" for _ in range(3)))
        ids.append(client.submit(reading("read D", luck, folder / f"plain-{number}")).id)
        ids.append(client.submit(with_handlers(luck, folder / f"handlers-{number}")).id)
    client.wait(*ids, timeout=300)
    return {
        kind: (
            len(list(folder.glob(f"{kind}-*.result"))),
            sum(path.stat().st_size for path in folder.glob(f"{kind}-*.tries")),
        )
        for kind in ("plain", "handlers")
    }


def main() -> None:
    chance, successes = random.Random(SEED), defaultdict(dict)
    print("| Tries that fail | Succeeded, plain | Succeeded, with handlers | Ratio | Tries with handlers |")
    with cluster([4] * 4) as client:
        for percentage in PERCENTAGES:
            counts = trial(client, percentage, chance)
            (plain, _), (handled, tries) = counts.values()
            print(f"| {percentage}% | {plain} | {handled} | {handled / plain:.2f} | {tries} |")
            for kind, (succeeded, _) in counts.items():
                successes[kind][percentage] = [succeeded]
    plot(
        "handlers", f"{TASKS} tasks under injected failures", "tries that fail (%)", {"succeeded": successes}
    )


if __name__ == "__main__":
    main()
