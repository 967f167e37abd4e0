"""The caller's variables, as far as they are sbatch's business. Pure."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from ..base import CallerDefault
from .options import parse_options

_DEFAULTS: Mapping[str, Literal["queue", "account", "qos", "reservation"]] = {
    "SBATCH_PARTITION": "queue",
    "SBATCH_ACCOUNT": "account",
    "SBATCH_QOS": "qos",
    "SBATCH_RESERVATION": "reservation",
}
# They tell sbatch's plugins where the caller's tickets and certificates are.
_CREDENTIALS = re.compile(r"KRB5\w+|AUKS_CONF|X509_(USER_PROXY|CERT_DIR)")


def caller_defaults(variables: Mapping[str, str], options: Sequence[str]) -> Iterator[CallerDefault]:
    """Yield each SBATCH_* variable, unless one of a document's scheduler options overrules it."""
    for name, value in variables.items():
        if name.startswith("SBATCH_") and value:
            option = f"--{name.removeprefix('SBATCH_').lower()}"
            if not any(each.option == option for text in options for each in parse_options(text)):
                yield CallerDefault(name, value, _DEFAULTS.get(name) if value.isprintable() else None)


def credentials(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if _CREDENTIALS.fullmatch(name)}
