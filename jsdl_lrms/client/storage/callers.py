"""Whether another caller is still submitting."""

import os
import time
from collections.abc import Mapping
from typing import Any

from ...model.site import Site


def this_caller(site: Site) -> dict[str, Any]:
    # An attempt writes the script, submits it and may look it up, each under the time-out.
    return {"host": os.uname().nodename, "pid": os.getpid(), "until": time.time() + 4 * site.command_timeout}


def is_alive(caller: Mapping[str, Any]) -> bool:
    if caller.get("over") or time.time() > caller["until"]:
        return False
    if caller["host"] != os.uname().nodename:
        return True
    try:
        os.kill(caller["pid"], 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True
