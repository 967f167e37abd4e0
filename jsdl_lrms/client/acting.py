"""A client's view for one token. It shares the connection and the templates, but no answer of Slurm's."""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ..backends.base import Backend
from ..model.errors import refusal
from ..model.site import Site
from ..sites import connection
from ..transports import tokens
from .destination import Destination
from .directory import Directory
from .remembering import remembered
from .storage.store import Store

if TYPE_CHECKING:
    from ..compile.compiler import Compiler


def acting(
    store: Store,
    directory: Directory,
    destination: Destination,
    token: str | tokens.TokenSource | None,
    user: str | None,
) -> tuple[Directory, Destination]:
    if not (isinstance(token, str) or callable(token)):
        raise TypeError(f"a token is a str, or a function that returns one, not {type(token).__name__}")
    if user is not None and not tokens.USER_NAME.fullmatch(user):
        raise refusal(f"{user!r} is not the name of a user")
    source = partial(tokens.from_caller, token)
    own = _ActingDirectory(store, directory, source)
    return own, _ActingDestination(destination, own, source, user)


class _ActingDirectory(Directory):
    def __init__(self, store: Store, shared: Directory, token: tokens.TokenSource) -> None:
        super().__init__(store)
        self._shared, self._token = shared, token

    def _open(self, site: Site) -> Backend:
        """Each job is asked about as its own user, so Slurm says whether the token may."""
        from ..transports.rest import RestTransport, open_rest

        transport = self._shared.tracker(replace(site, rest_user=None)).backend.transport
        if not isinstance(transport, RestTransport):
            cause = (
                "a token is only for slurmrestd, and this site would be called with the client's own account"
            )
            raise refusal(cause, 'set interface = "rest" in the site profile')
        return connection.open_backend(site, open_rest(site, transport.daemon, self._token))


class _ActingDestination(Destination):
    def __init__(
        self, shared: Destination, directory: Directory, token: tokens.TokenSource, user: str | None
    ) -> None:
        self._shared, self._directory, self._token, self._user = shared, directory, token, user

    def compiler(self) -> Compiler:
        return self._own

    @remembered
    def _own(self) -> Compiler:
        compiler = copy(self._shared.compiler())
        if not (user := self._user or tokens.user_of(tokens.checked(self._token()))):
            raise refusal("the token names no user", "give `user` with it")
        site = replace(compiler.backend.site, rest_user=user)
        compiler.backend = connection.open_backend(site, self._directory.tracker(site).backend.transport)
        return compiler
