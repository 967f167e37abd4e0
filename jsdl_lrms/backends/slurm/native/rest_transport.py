"""One user's way to a cluster through slurmrestd: with its files on this machine, or with none."""

import grp
import hashlib
import os
import pwd
import time
from collections.abc import Iterable, Mapping, Sequence
from string import Template
from typing import Any

from ....cached import cached
from ....model.cluster import Identity
from ....model.errors import Unreachable, refusal
from ....model.site import Site
from ....transports.base import NEEDS_FILES, Reply
from ....transports.local import LocalTransport
from . import tokens
from .slurmrestd import Api, Slurmrestd

_MOST_PROVEN = 4096


class RestTransport(LocalTransport):
    def __init__(self, site: Site, daemon: Slurmrestd, token: tokens.TokenSource) -> None:
        self._site, self.daemon, self._token = site, daemon, token

    def api(self) -> Api:
        return self.daemon.api(self._headers(), self._site.command_timeout)

    def call(
        self, method: str, path: str, body: object, timeout: float, service: str = "slurm"
    ) -> dict[str, Any]:
        headers = self._headers()
        version = self.daemon.api(headers, timeout).version
        return self.daemon.exchange(method, f"/{service}/{version}/{path}", body, headers, timeout)

    def prove_token(self) -> None:
        """22.05 answers a bad token by hanging up, which for a submission would leave the outcome unknown."""
        token = tokens.checked(self._token())
        digest = hashlib.sha256(f"{self._user()} {token}".encode()).digest()
        expiry = tokens.claims(token).get("exp")
        if digest in self.daemon.proven and isinstance(expiry, int) and time.time() + 60 < expiry:
            return
        if self.call("GET", "ping", None, self._site.command_timeout).get("errors"):
            raise Unreachable("Slurm cannot be reached, or does not accept the token")
        if len(self.daemon.proven) > _MOST_PROVEN:
            self.daemon.proven.clear()
        self.daemon.proven.add(digest)

    def check_user(self) -> None:
        if (account := self._account) and account.pw_uid not in (0, os.getuid()):
            raise refusal(
                f"a job of {account.pw_name}'s cannot use a folder that another account makes",
                "set remote_home in the site profile, so that jobs make their own",
            )

    def identity(self) -> Identity:
        account = self._account
        try:
            return Identity(user=self._user(), group=grp.getgrgid(account.pw_gid).gr_name if account else "")
        except KeyError:
            return Identity(user=self._user(), group="")

    def close(self) -> None:
        self.daemon.close()

    @cached
    def _account(self) -> pwd.struct_passwd | None:
        try:
            return pwd.getpwnam(self._user())
        except KeyError:
            return None

    def _user(self) -> str:
        if self._site.rest_user is None:
            tokens.checked(self._token())
            cause = "SLURM_JWT named no user when this client was first used"
            raise Unreachable(f"{cause}; make a new client, or set rest_user in the site profile")
        return self._site.rest_user

    def _headers(self) -> dict[str, str]:
        return {"X-SLURM-USER-TOKEN": tokens.checked(self._token()), "X-SLURM-USER-NAME": self._user()}


class RemoteTransport(RestTransport):
    """Of a job's folder it has only what the job has told Slurm."""

    def __init__(self, site: Site, daemon: Slurmrestd, token: tokens.TokenSource) -> None:
        super().__init__(site, daemon, token)
        self._told: dict[str, Mapping[str, bytes]] = {}

    def remember(self, folder: str, files: Mapping[str, bytes]) -> None:
        self._told[folder] = files

    def check_user(self) -> None:
        """Anyone will do."""

    def run(
        self, argv: Sequence[str], environment: Mapping[str, str], timeout: float, stdin: str = ""
    ) -> Reply:
        raise refusal(f"that {NEEDS_FILES}")

    def environment(self) -> Mapping[str, str]:
        user = {"USER": self._user(), "HOME": self.directory()}
        return {"PATH": "/usr/local/bin:/usr/bin:/bin", "LANG": "C.UTF-8", **user}

    def identity(self) -> Identity:
        return Identity(user=self._user(), group="")

    def directory(self) -> str:
        return Template(self._site.remote_home or "").safe_substitute(USER=self._site.rest_user or "$USER")

    def read(self, paths: Sequence[str]) -> list[bytes | None]:
        places = (path.rpartition("/") for path in paths)
        return [self._told.get(folder, {}).get(name) for folder, _, name in places]

    def read_part(self, path: str, offset: int, most: int) -> tuple[bytes, int]:
        raise refusal(f"reading {path} {NEEDS_FILES}", "read it on the cluster, or stage the output out")

    def write(self, path: str, data: bytes) -> None:
        # The job puts its script in its folder itself.
        if not path.endswith("/job.sh"):
            raise refusal(f"writing {path} {NEEDS_FILES}")

    def write_pieces(self, path: str, pieces: Iterable[bytes], *, is_program: bool = False) -> None:
        raise refusal(f"writing {path} {NEEDS_FILES}")

    def forget_absence(self, paths: Sequence[str]) -> None:
        """Nothing is read from a file system."""

    def remove(self, folder: str) -> None:
        """The folder stays on the cluster."""
        self._told.pop(folder, None)


def open_rest(site: Site, daemon: Slurmrestd, token: tokens.TokenSource) -> RestTransport:
    return (RemoteTransport if site.remote_home else RestTransport)(site, daemon, token)
