"""Files that travel before and after a job, and the parts of their URIs that are secret."""

import base64
import re
from dataclasses import dataclass, fields
from typing import Literal, NamedTuple, Self

from ..frozen import replace

_URI = re.compile(r"(?:([A-Za-z][A-Za-z0-9+.-]*):)?(?://(?:([^/?#]*)@)?([^/?#]*))?(.*)", re.DOTALL)
_SIGNED = re.compile(r"(?:^|[&;])[^=&;]*(?:sig|token|key|secret|pass|pwd|auth|cred|ticket)", re.IGNORECASE)
WEB = ("http", "https")


class Uri(NamedTuple):
    """Unlike urlsplit it never raises, as its messages would quote a password. Nothing is decoded."""

    scheme: str
    login: str | None
    # With its port.
    host: str | None
    path: str
    query: str

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _URI.fullmatch(text)
        assert found, "every part is optional"
        scheme, login, host, rest = found.groups()
        scheme = (scheme or "").lower()
        path, _, query = rest.partition("?") if host else (rest, "", "")
        return cls(scheme, login, host, path, query)

    @property
    def is_signed(self) -> bool:
        return bool(_SIGNED.search(self.query))

    def __str__(self) -> str:
        login = "" if self.login is None else f"{self.login}@"
        authority = "" if self.host is None else f"//{login}{self.host}"
        return f"{self.scheme and self.scheme + ':'}{authority}{self.path}{self.query and '?' + self.query}"


def redacted(text: str) -> str:
    """A URI for people to read. It hides too much rather than too little, since the URI may be malformed."""
    if text[:5].lower() == "data:":
        return "data:..."
    text = re.sub(r"(?is)^(\s*https?://)[^/]*@", r"\1***@", text)
    text = re.sub(r"(?s)^(\s*[\w+.-]+:/+|)[^:/]*:(?!/).*@", r"\1***@", text)
    return re.sub(r"(?s)\?.+", "?***", text)


def inline(content: bytes) -> str:
    """The URI of a source that is its own content."""
    return f"data:;base64,{base64.b64encode(content).decode()}"


@dataclass(frozen=True, kw_only=True, repr=False)
class DataStaging:
    """A file or directory that is fetched before the application runs, sent after it, or both.

    `source` and `target` are URIs. An empty source is the file of that name beside the document,
    and an empty target leaves the file in place. A source may also be the content itself, as bytes.
    With `allow_old`, the target takes a file that is older than the job, and that the job did not write.
    """

    file_name: str
    file_system: str | None = None
    creation_flag: Literal["overwrite", "append", "dontOverwrite"] = "overwrite"
    delete_on_termination: bool | None = None
    source: str | bytes | None = None
    target: str | None = None
    allow_old: bool | None = None
    # The Credential element, for whichever end has no login in its URI.
    user_name: str | None = None
    password: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.source, bytes):
            object.__setattr__(self, "source", inline(self.source))

    def __repr__(self) -> str:
        shown = {each.name: value for each in fields(self) if (value := getattr(self, each.name)) is not None}
        shown |= {name: redacted(str(shown[name])) for name in ("source", "target") if name in shown}
        shown |= {name: "***" for name in ("user_name", "password") if name in shown}
        return f"DataStaging({', '.join(f'{name}={value!r}' for name, value in shown.items())})"

    def without_credentials(self) -> Self:
        """What stays the same when a password is changed, or a URI is signed afresh."""
        source, target = (
            _unsigned(end) if isinstance(end, str) else None for end in (self.source, self.target)
        )
        return replace(self, source=source, target=target, user_name=None, password=None)


def _unsigned(text: str) -> str:
    uri = Uri.parse(text)
    login = None if uri.scheme in WEB else uri.login and uri.login.partition(":")[0]
    return str(uri._replace(login=login, query="" if uri.is_signed else uri.query))
