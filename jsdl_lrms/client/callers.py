"""Whether another caller is still submitting."""

import os
import socket
import time
from collections.abc import Mapping
from typing import Any


def is_alive(caller: Mapping[str, Any]) -> bool:
    if caller.get("over") or time.time() > caller["until"]:
        return False
    if caller["host"] != socket.gethostname():
        return True
    try:
        os.kill(caller["pid"], 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True
