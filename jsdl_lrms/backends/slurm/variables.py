"""The caller's variables, as far as they are sbatch's business. Pure."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from ...model.variables import OF_THE_SCRIPT, OF_THE_SHELL
from ..base import CallerDefault
from . import clusters
from .options import parse_options

_DEFAULTS: Mapping[str, Literal["queue", "account", "qos", "reservation"]] = {
    "SBATCH_PARTITION": "queue",
    "SBATCH_ACCOUNT": "account",
    "SBATCH_QOS": "qos",
    "SBATCH_RESERVATION": "reservation",
}
# They tell sbatch's plugins where the caller's tickets and certificates are.
_CREDENTIALS = re.compile(r"KRB5\w+|AUKS_CONF|X509_(USER_PROXY|CERT_DIR)")
# These could not be taken from the job again: they act before its script does, or a node sets them too.
_NOT_FOR_WRAPPERS = re.compile(
    r"ENV|LD_\w+|TMPDIR|HOSTNAME|ENVIRONMENT|\w+_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|ZE_\w+"
)
# Where slurmd keeps its copy of the configuration on a cluster that has no slurm.conf of its own.
_NODES_COPY = re.compile(r".*/conf-cache/[^/]+")
# Prints the first two bytes of the sbatch that is on PATH.
SBATCH_START_COMMAND = ("/bin/sh", "-c", 'exec 2>/dev/null; command -p head -c 2 "$(command -v sbatch)"')


def caller_defaults(variables: Mapping[str, str], options: Sequence[str]) -> Iterator[CallerDefault]:
    """Yield each SBATCH_* variable, unless one of a document's scheduler options overrules it."""
    for name in variables:
        if name.startswith("SBATCH_") and (value := variables[name]):
            option = f"--{name.removeprefix('SBATCH_').lower()}"
            if not any(each.option == option for text in options for each in parse_options(text)):
                yield CallerDefault(name, value, _DEFAULTS.get(name) if value.isprintable() else None)


def for_sbatch(
    of_the_job: Mapping[str, str], of_the_caller: Mapping[str, str], *, wrapped: bool
) -> dict[str, str]:
    """Return sbatch's variables, all of which it gives to the job.

    A wrapper gets the caller's too, each with a copy by which the job script drops it again. --export and
    --export-file are no way to part the two: one starts a login shell, and the other loses resource limits.
    """
    credentials = {name: of_the_caller[name] for name in filter(_CREDENTIALS.fullmatch, of_the_caller)}
    variables = {**credentials, **of_the_job}
    for name in of_the_caller.keys() - variables if wrapped else ():
        is_barred = any(kind.fullmatch(name) for kind in (OF_THE_SHELL, OF_THE_SCRIPT, _NOT_FOR_WRAPPERS))
        if name.isascii() and name.isidentifier() and not is_barred:
            variables[name] = variables[f"JSDL_CALLER_{name}"] = of_the_caller[name]
    # In the job, it would send scontrol and squeue to the database, or to other clusters.
    return _without(variables, clusters.VARIABLE, f"JSDL_CALLER_{clusters.VARIABLE}")


def for_commands(of_the_site: Mapping[str, str], of_the_caller: Mapping[str, str]) -> dict[str, str]:
    """Return the variables of Slurm's other commands. A node's own slurm.conf serves only there."""
    variables, own = dict(of_the_site), of_the_caller.get("SLURM_CONF", "")
    if _NODES_COPY.fullmatch(variables.get("SLURM_CONF", own)):
        variables = _without(variables, "SLURM_CONF") | ({"SLURM_CONF": own} if own else {})
    # scontrol takes only one cluster, so each command is told its own.
    return (
        _without(variables, clusters.VARIABLE)
        if clusters.is_choice(variables.get(clusters.VARIABLE))
        else variables
    )


def without_nodes_conf(variables: Mapping[str, str]) -> Mapping[str, str]:
    is_of_a_node = _NODES_COPY.fullmatch(variables.get("SLURM_CONF", ""))
    return _without(variables, "SLURM_CONF") if is_of_a_node else variables


def _without(variables: Mapping[str, str], *names: str) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name not in names}
