"""The connection to slurmrestd, which is kept alive and which all users of a client share."""

from __future__ import annotations

import json
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec

from ....model.errors import NotAuthenticated, Unreachable
from ....model.site import Site
from ....transports.base import NoReply

if TYPE_CHECKING:
    import httpx

OLDEST = "v0.0.38"
VERSIONS = (OLDEST, *(f"v0.0.{number}" for number in range(40, 46)))
# slurmrestd, or a proxy before it, says these of a request that it has not passed on.
_NOT_TAKEN = (403, 404, 405, 407, 413, 414, 429, 431, *range(300, 400))


@dataclass(frozen=True)
class Api:
    version: str
    # What its specification lists for a job.
    job_fields: frozenset[str]
    has_accounting: bool


class Slurmrestd:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._lock = threading.Lock()
        self._client: httpx.Client | None = None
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
        client, place = self._connected(), f"slurmrestd at {self._site.rest_url}"
        import httpx

        try:
            content = None if body is None else msgspec.json.encode(body, enc_hook=str)
        except UnicodeEncodeError:
            raise Unreachable("slurmrestd takes only UTF-8, and a path or a variable is not") from None
        try:
            response = client.request(method, path, content=content, headers=headers, timeout=timeout)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout) as error:
            raise Unreachable(f"{place} cannot be reached: {error}") from None
        except httpx.HTTPError as error:
            raise NoReply(f"{place} did not answer: {error or type(error).__name__}") from None
        try:
            reply = json.loads(response.content.decode(errors="replace"), strict=False)
        except ValueError:
            reply = None
        if isinstance(reply, dict) and (response.is_success or reply.get("errors")):
            return reply
        # Not the body, in which a proxy may repeat the request's headers.
        said = (
            f"{place} answered {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
        )
        if response.status_code == 404:
            # It may have been upgraded.
            self._api = None
        if response.status_code in (401, 511):
            raise NotAuthenticated(f"{said}; check the token")
        if response.status_code in _NOT_TAKEN:
            raise Unreachable(f"{said}; check the token and rest_url")
        raise NoReply(f"{said}, with no reply of Slurm's")

    def close(self) -> None:
        with self._lock:
            client, self._client = self._client, None
        if client:
            client.close()

    def _connected(self) -> httpx.Client:
        with self._lock:
            self._client = self._client or _open(self._site)
            return self._client


def _open(site: Site) -> httpx.Client:
    import ssl

    try:
        import httpx
    except ImportError:
        raise Unreachable("slurmrestd is called with httpx; install jsdl-lrms[rest]") from None
    url = site.rest_url or ""
    socket = url.removeprefix("unix:") if url.startswith("unix:") else None
    # Loading the system's authorities takes long, so without TLS the context trusts nobody.
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        trust = ssl.create_default_context(cafile=site.rest_ca_file) if url.startswith("https:") else trust
    except OSError as error:
        raise Unreachable(f"rest_ca_file, {site.rest_ca_file}, cannot be used: {error.strerror}") from None
    try:
        return httpx.Client(
            base_url="http://localhost" if socket else url,
            transport=httpx.HTTPTransport(uds=socket, verify=trust),
            headers={"Accept": "application/json", "Content-Type": "application/json"},
            # A proxy that the environment names would be given the token.
            trust_env=False,
        )
    except httpx.InvalidURL as error:
        raise Unreachable(f"rest_url, {url}, cannot be used: {error}") from None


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
