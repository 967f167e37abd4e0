"""From a call's arguments to an order, and to what carries out an order of its kind."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..compile.compiler import Compiler
from ..flows.planning import needs_gates
from ..model.flow import Flow
from ..model.overrides import Overrides
from ..model.sweep import Sweep
from .admission import admitted
from .directory import Directory
from .options import Submittable
from .order import Order
from .scope import Scope
from .sending.preparing import Prepared
from .sending.submitting import Submitter
from .sending.workspace import Content, Workspace
from .storage.store import Store

if TYPE_CHECKING:
    from .arrays.sweep_preparing import PreparedSweep
    from .flows.preparing import PreparedFlow


def make_order(
    job: Submittable,
    scope: Scope,
    *,
    key: str | None = None,
    strict: bool = False,
    inherit_env: bool = False,
    after: str | Sequence[str] | None = None,
    files: Mapping[str, Content] | None = None,
    **overrides: Any,
) -> Order:
    if not isinstance(job, Submittable):
        raise TypeError(
            f"a Job, a Sweep or a Flow is wanted, not {type(job).__name__}: use load() or loads()"
        )
    if not isinstance(key, str | None):
        raise TypeError(f"a key is a str, not {type(key).__name__}")
    ids = (after,) if isinstance(after, str) else tuple(after or ())
    if not all(isinstance(id, str) for id in ids):
        raise TypeError("after takes an id, or several: use the id of a Submission")
    return Order(
        job=job,
        overrides=Overrides(**overrides),
        key=key,
        strict=strict,
        inherit_env=inherit_env,
        scope=scope,
        after=ids,
        workspace=None if files is None else Workspace(dict(files)),
    )


def prepare(
    order: Order, compiler: Compiler, store: Store, directory: Directory, offline: bool
) -> Prepared | PreparedSweep | PreparedFlow:
    order = admitted(order, compiler.backend.site)
    job, tracker_for = order.job, directory.tracker_for
    if isinstance(job, Flow) or order.after or needs_gates(job, compiler.backend.capabilities):
        from .flows.preparing import prepare_flow

        return prepare_flow(order, compiler, store, directory, offline)
    if isinstance(job, Sweep):
        # Imported here, so that a plain job does not pay for them.
        from .arrays.sweep_preparing import PreparedSweep
        from .arrays.sweep_submitting import SweepSubmitter

        return PreparedSweep(job, order, compiler, SweepSubmitter(compiler, store, tracker_for), offline)
    return Prepared(job, order, compiler, Submitter(compiler, store, tracker_for), offline)
