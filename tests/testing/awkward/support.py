from typing import NamedTuple


class AwkwardSite(NamedTuple):
    presets: tuple[str, ...]
    # What the doctor says of it, among other things.
    habit: str
    # What the site's own manual would tell its users to give sbatch.
    options: tuple[str, ...] = ()


SITES = {
    "strict": AwkwardSite(
        ("mandatory-qos", "job-limit", "submit-filter", "private-data", "reserved-cores", "memory-per-cpu"),
        "a submit filter (lua)",
        ("--qos=standard", "--comment=project=demo"),
    ),
    "exclusive": AwkwardSite(
        ("whole-nodes", "failing-prolog", "preemption", "lmod"), "n1 (drained: Prolog error)"
    ),
    "federated": AwkwardSite(("federation",), "a federation"),
    "caching": AwkwardSite(("caching-store",), "that a file was missing"),
}
