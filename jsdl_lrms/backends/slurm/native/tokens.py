"""The JWTs that slurmrestd takes. They live in memory only, and are in no message."""

import json
import os
import re
import time
from base64 import urlsafe_b64decode
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from ....model.errors import NotAuthenticated, Unreachable

TokenSource = Callable[[], str]
_FORM = re.compile(r"[\w-]+\.([\w-]+)\.[\w-]+", re.ASCII)
USER_NAME = re.compile(r"\w[\w.@-]*", re.ASCII)


def from_environment() -> str:
    return os.environ.get("SLURM_JWT", "")


def from_caller(token: str | TokenSource) -> str:
    """Any other error, in the middle of a submission, would leave a job in doubt that was never sent."""
    try:
        given: object = token if isinstance(token, str) else token()
    except Exception as error:
        raise Unreachable(f"the function that gives the token raised {type(error).__name__}") from error
    if not isinstance(given, str):
        raise Unreachable(f"the function that gives the token returned {type(given).__name__}, not a str")
    return given


def checked(token: str) -> str:
    mend = "set SLURM_JWT to what `scontrol token` prints after SLURM_JWT=, or give Client.scoped a token"
    if not token:
        raise NotAuthenticated(f"slurmrestd needs a token; {mend}")
    if not _FORM.fullmatch(token):
        raise NotAuthenticated(f"the token for slurmrestd is not a JWT; {mend}")
    # Slurm 22.05 answers such a token just as it does when its controller is down.
    if isinstance(expiry := claims(token).get("exp"), int) and expiry < time.time():
        raise NotAuthenticated(f"the token for slurmrestd has expired; {mend}")
    return token


@lru_cache(64)
def claims(token: str) -> Mapping[str, Any]:
    """Unverified: it is for Slurm to believe them or not."""
    found = _FORM.fullmatch(token)
    try:
        return dict(json.loads(urlsafe_b64decode(f"{found[1]}===")) if found else {})
    except (ValueError, TypeError):
        return {}


def user_of(token: str) -> str | None:
    said = claims(token)
    name = said.get("sun") or said.get("username")
    return name if isinstance(name, str) and USER_NAME.fullmatch(name) else None
