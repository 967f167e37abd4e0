"""Turning a check, and whatever it raises, into a finding."""

import time
from collections.abc import Callable
from dataclasses import replace

from .. import JsdlError, Refused
from ..plugin_api import Finding, Outcome


class Concluded(Exception):
    """Ends a check early."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


def run_check(name: str, check: Callable[[], Finding], mend: str) -> Finding:
    """An error fails this check alone. `mend` is for a failure that brings none of its own."""
    began = time.monotonic()
    try:
        finding = check()
    except Concluded as early:
        finding = early.finding
    except Refused as refused:
        finding = from_refusal(refused)
    except JsdlError as error:
        finding = Finding.failed(str(error), "")
    usual = mend if finding.outcome is Outcome.FAILED else ""
    return replace(finding, check=name, mend=finding.mend or usual, seconds=time.monotonic() - began)


def from_refusal(refused: Refused, mend: str = "") -> Finding:
    """`mend` is for a refusal that brings none of its own."""
    causes = (str(replace(fault, mend="")) for fault in refused.faults)
    mends = dict.fromkeys(fault.mend for fault in refused.faults if fault.mend)
    return Finding.failed("; ".join(causes), "; ".join(mends) or mend)


def not_checked(cause: str, check: str = "", outcome: Outcome = Outcome.FAILED) -> Finding:
    """Return the finding of a check that is left out because of the `outcome` of the check `cause`."""
    return Finding(Outcome.SKIPPED, f"not checked, since `{cause}` {outcome.replace('-', ' ')}", check=check)
