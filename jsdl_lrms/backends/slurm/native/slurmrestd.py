"""One slurmrestd, with the API that it offers. All users of a client share it."""

import json
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from ....model.errors import NotAuthenticated, Unreachable
from ....model.site import Site
from ....transports.base import NoReply
from .connections import Connections

_log = logging.getLogger(__name__)

OLDEST = "v0.0.38"
VERSIONS = (OLDEST, *(f"v0.0.{number}" for number in range(40, 46)))
# slurmrestd, or a proxy before it, says these of a request that it has not passed on.
_NOT_TAKEN = (403, 404, 405, 407, 413, 414, 429, 431, *range(300, 400))
_DECODER = json.JSONDecoder(strict=False)
_JSON = {"Accept": "application/json", "Content-Type": "application/json"}


@dataclass(frozen=True)
class Api:
    version: str
    # What its specification lists for a job.
    job_fields: frozenset[str]
    has_accounting: bool


class Slurmrestd:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._connections = Connections(site.rest_url or "", site.rest_ca_file)
        self._api: Api | None = None
        # Digests of the tokens that the controller has accepted.
        self.proven: set[bytes] = set()

    def serves(self, site: Site) -> bool:
        """Whether the site names this daemon, in the same way."""
        names = ("rest_url", "rest_ca_file", "rest_version")
        return all(getattr(site, name) == getattr(self._site, name) for name in names)

    def api(self, headers: Mapping[str, str], timeout: float) -> Api:
        if self._api is None:
            try:
                specification = self.exchange("GET", "/openapi/v3", None, headers, timeout)
            except NoReply as error:
                raise Unreachable(str(error)) from None
            self._api = _negotiated(specification, self._site)
        return self._api

    def exchange(
        self, method: str, path: str, body: object, headers: Mapping[str, str], timeout: float
    ) -> dict[str, Any]:
        """Raises `NoReply` unless it is sure that the request had no effect."""
        try:
            content = b"" if body is None else msgspec.json.encode(body, enc_hook=str)
        except UnicodeEncodeError:
            raise Unreachable("slurmrestd takes only UTF-8, and a path or a variable is not") from None
        status, text = self._connections.request(method, path, {**_JSON, **headers}, content, timeout)
        _log.debug("%s %s: %d", method, path, status)
        try:
            reply = _DECODER.decode(text.decode(errors="replace"))
        except ValueError:
            reply = None
        if isinstance(reply, dict) and (status // 100 == 2 or reply.get("errors")):
            return reply
        raise self._error(status)

    def close(self) -> None:
        self._connections.close()

    def _error(self, status: int) -> Unreachable:
        from http.client import responses

        # Not the body, in which a proxy may repeat the request's headers.
        said = f"slurmrestd at {self._site.rest_url} answered {status} {responses.get(status, '')}"
        if status == 404:
            # It may have been upgraded.
            self._api = None
        if status in (401, 511):
            return NotAuthenticated(f"{said}; check the token")
        if status in _NOT_TAKEN:
            return Unreachable(f"{said}; check the token and rest_url")
        return NoReply(f"{said}, with no reply of Slurm's")


def _negotiated(specification: Mapping[str, Any], site: Site) -> Api:
    offered = re.findall(r"/slurm/(v[\d.]+)/job/submit", " ".join(specification.get("paths", ())))
    wanted = [version for version in VERSIONS if site.rest_version in (None, version)]
    if not (shared := [version for version in wanted if version in offered]):
        raise Unreachable(
            f"slurmrestd at {site.rest_url} offers {', '.join(sorted(offered)) or 'no version'}, "
            f"and one of {', '.join(wanted)} is needed"
        )
    schemas = specification.get("components", {}).get("schemas", {})
    job = schemas.get(f"{shared[-1]}_job_desc_msg")
    if job is None:
        # v0.0.41 spells out its types where they are used.
        post = specification["paths"][f"/slurm/{shared[-1]}/job/submit"]["post"]
        request = post["requestBody"]["content"]["application/json"]["schema"]
        job = request.get("properties", {}).get("job", {})
    has_accounting = any(path.startswith(f"/slurmdb/{shared[-1]}/") for path in specification["paths"])
    return Api(shared[-1], frozenset(job.get("properties", ())), has_accounting)
