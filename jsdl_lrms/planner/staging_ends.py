"""From a Source or a Target to the way in which the script reaches it."""

import base64
import posixpath
import re
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import unquote, unquote_to_bytes

from ..model.plan import End, Upload
from ..model.report import Fate
from ..model.site import Site
from ..model.staging import WEB, DataStaging, Uri
from .notes import Notes

_METHODS: dict[str, Literal["http", "ftp", "sftp", "rsync"]] = {
    "http": "http",
    "https": "http",
    "ftp": "ftp",
    "scp": "sftp",
    "sftp": "sftp",
    "rsync": "rsync",
}
_PROGRAMS = {"file": "cp", "http": "curl", "ftp": "curl", "sftp": "sftp", "rsync": "rsync"}
_HOST = re.compile(r"(?:\w[\w.-]*|\[[\da-fA-F:.]+\])(?::\d{1,5})?")
_ESCAPE = "in a name or a password, write / as %2F, ? as %3F, # as %23 and @ as %40"


class _Unusable(Exception):
    """Its arguments are the cause and the mend. Neither may quote the URI."""


@dataclass
class Ends:
    site: Site
    # The document's folder.
    beside: str
    notes: Notes
    uploads: list[Upload] = field(default_factory=list)

    def source(self, staging: DataStaging, name: str, of: str) -> End | None:
        if not isinstance(staging.source, str):
            return None
        uri = Uri.parse(staging.source)
        if uri.scheme == "file" and uri.host == ".":
            uri = uri._replace(host=None, path=f".{uri.path}")
        try:
            if uri.scheme == "data":
                end = self._upload("content", Upload(name=of, content=_content(staging.source)))
                how = "the content is in the document"
            elif _is_relative(uri):
                path = posixpath.normpath(posixpath.join(self.beside, unquote(uri.path) or name))
                if uri.path:
                    self.notes.remark(
                        "URI", "is relative, and is taken from beside the document", of=f"Source {of}"
                    )
                end, how = (
                    self._upload("upload", Upload(name=of, path=path)),
                    f"{path} is uploaded at submission",
                )
            else:
                end = self._reached(uri, staging, "Source", of)
                how = f"fetched with {_program(end)} before the application starts"
        except _Unusable as unusable:
            return self._refuse(unusable, f"Source {of}")
        for element, its in (("Source", of), ("URI", f"Source {of}"), ("InlineData", of)):
            self.notes.add(element, Fate.SCRIPT, how, its)
        return end

    def target(self, staging: DataStaging, of: str) -> End | None:
        if staging.target is None:
            return None
        try:
            if staging.target:
                end = self._reached(Uri.parse(staging.target), staging, "Target", of)
                how = f"sent with {_program(end)} when the application has ended, even if it failed"
            else:
                end, how = End(method="stay"), "with no URI, the file must exist at the end, and stays there"
        except _Unusable as unusable:
            return self._refuse(unusable, f"Target {of}")
        for element, its in (("Target", of), ("URI", f"Target {of}")):
            self.notes.add(element, Fate.SCRIPT, how, its)
        return end

    def _refuse(self, unusable: _Unusable, of: str) -> End:
        cause, mend = unusable.args
        self.notes.refuse("URI", cause, mend, of)
        return End(method="file")

    def _upload(self, method: Literal["content", "upload"], upload: Upload) -> End:
        self.uploads.append(upload)
        return End(method=method, address=upload.name)

    def _reached(self, uri: Uri, staging: DataStaging, side: str, of: str) -> End:
        if "%00" in uri.path:
            raise _Unusable("holds %00, which no file's name can", "remove it")
        if uri.scheme in ("", "file"):
            return _file(uri)
        scheme = self.site.schemes.get(uri.scheme)
        setting = "fetch" if side == "Source" else "send"
        command = tuple(getattr(scheme, setting, ()))
        if not command and uri.scheme not in _METHODS:
            # With no slashes, what looks like a scheme may be the name in a login.
            name = uri.scheme if uri.host is not None or not re.search(":.*@.*[:/]", str(uri)) else "SCHEME"
            mend = f"use file, {', '.join(_METHODS)}, or set schemes.{name}.{setting} in the site profile"
            raise _Unusable(f"the site has no command to {setting} files by the scheme {name}", mend)
        if not (self.site.network or self.site.transfer_queue):
            mend = "copy the file yourself and use a file: URI, or set transfer_queue in the site profile"
            raise _Unusable(f"the site's compute nodes have no network, which {uri.scheme} needs", mend)
        if command:
            return _by_command(uri, staging, command)
        return self._remote(uri, staging, f"{side.lower()}-{of}", of)

    def _remote(self, uri: Uri, staging: DataStaging, name: str, of: str) -> End:
        if not _HOST.fullmatch(uri.host or ""):
            raise _Unusable("has no usable host and port", f"write {uri.scheme}://host:port/path; {_ESCAPE}")
        if uri.scheme not in WEB and (uri.query or "#" in uri.path):
            raise _Unusable(f"has a query or a fragment, which {uri.scheme} does not know", _ESCAPE)
        user, has_password, password = map(unquote, (uri.login or "").partition(":"))
        if staging.user_name and not has_password and user in ("", staging.user_name):
            user, password = staging.user_name, staging.password or ""
            detail = "kept in a file that only the owner can read, until the job ends"
            self.notes.add("Credential", Fate.SCRIPT, detail, of)
        if not (user + password).isprintable():
            raise _Unusable("its login holds a line break or an invisible character", "remove that")
        method, query = _METHODS[uri.scheme], uri.query.partition("#")[0]
        bare = uri._replace(login=None, path=uri.path.partition("#")[0], query="")
        if method in ("sftp", "rsync") and not bare.path.strip("/"):
            raise _Unusable("names no file", f"write {uri.scheme}://host/path")
        if method == "sftp" and not password and user:
            return End(method=method, address=str(bare._replace(login=uri.login or user)))
        if not (user or password or query):
            return End(method=method, address=str(bare))
        self.uploads.append(Upload(name=name, content=f"{user}\n{password}\n{query}\n".encode(), secret=True))
        return End(method=method, address=str(bare), credential=name)


def _is_relative(uri: Uri) -> bool:
    return uri.scheme in ("", "file") and uri.host is None and not re.match(r"/|[^/]*:", uri.path)


def _file(uri: Uri) -> End:
    if _is_relative(uri) or uri.host == ".":
        raise _Unusable("is relative, which a Target cannot be", "write file:///path, or remove the URI")
    if uri.host not in (None, "", "localhost") or uri.login or uri.query or not uri.path.startswith("/"):
        mend = "write file:///path for a file on the cluster, or scp://host/path for one elsewhere"
        raise _Unusable("is neither a URI with a known form nor an absolute path", mend)
    return End(method="file", address=f"file://{uri.path if uri.scheme else uri.path.replace('%', '%25')}")


def _by_command(uri: Uri, staging: DataStaging, command: tuple[str, ...]) -> End:
    has_secret = uri.login or uri.query if uri.scheme in WEB else ":" in (uri.login or "") or uri.is_signed
    if has_secret or staging.user_name or re.match(r"[^/]*//[^/@:]*:[^/@]*[^\d/@][^@]*@", str(uri)):
        mend = "remove it, and let the command find its own, as in a file in your home"
        raise _Unusable(
            f"has a credential, which the site's {command[0]} would get on its command line", mend
        )
    return End(method="site", address=str(uri), command=command)


def _content(uri: str) -> bytes:
    kind, comma, data = uri.partition(",")
    try:
        if not comma:
            raise ValueError
        content = unquote_to_bytes(data)
        encoded = kind.lower().endswith(";base64")
        return base64.b64decode(b"".join(content.split()), validate=True) if encoded else content
    except ValueError:
        raise _Unusable("is not a well-formed data: URI", "write data:,TEXT or data:;base64,DATA") from None


def _program(end: End) -> str:
    return end.command[0] if end.command else _PROGRAMS[end.method]
