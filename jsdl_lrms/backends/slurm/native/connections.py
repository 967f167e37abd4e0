"""HTTP connections to slurmrestd, kept alive between calls.

A general HTTP client takes up to a tenth of a submission's time, so only the parser is a library's.
"""

import select
import socket
import ssl
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import quote, urlsplit

from ....cached import cached
from ....model.errors import Unreachable
from ....transports.base import NoReply

_MAX_CONNECTIONS = 100
# A proxy may drop an idle connection just as a request is sent, which would leave its outcome unknown.
_IDLE_SECONDS = 5


class Response:
    """The parser calls the methods whose names start with `on_`."""

    def __init__(self) -> None:
        try:
            import httptools
        except ImportError:
            raise Unreachable("slurmrestd is called with httptools; install jsdl-lrms[rest]") from None
        self.status, self.body, self.keeps_alive, self._is_whole = 0, bytearray(), False, False
        self._parser = httptools.HttpResponseParser(self)
        self._errors = httptools.HttpParserError, httptools.HttpParserUpgrade

    def read(self, connection: socket.socket) -> None:
        """Reads to its end or to the connection's, so a body may be cut short."""
        try:
            while not self._is_whole and (data := connection.recv(2**16)):
                self._parser.feed_data(data)
        except self._errors:
            self.keeps_alive = False
            if not self._is_whole:
                raise ConnectionError("its reply is not HTTP") from None
        finally:
            # Else only the garbage collector could free the two.
            del self._parser
        if self.status < 200:
            raise ConnectionError("it closed the connection")

    def on_message_begin(self) -> None:
        if self._is_whole:
            raise ValueError("what follows a reply is no part of it")

    def on_headers_complete(self) -> None:
        self.status = self._parser.get_status_code()

    def on_body(self, piece: bytes) -> None:
        self.body += piece

    def on_message_complete(self) -> None:
        # One with a lower status only says that the real one is to come.
        self._is_whole = self.status >= 200
        # After an error, slurmrestd may send a second reply and hang up.
        self.keeps_alive = self.status // 100 == 2 and self._parser.should_keep_alive()


class Connections:
    """Thread-safe. It heeds no proxy, follows no redirect, keeps no cookie and repeats no request."""

    def __init__(self, url: str, ca_file: str | None) -> None:
        self._socket_path = url.removeprefix("unix:") if url.startswith("unix:") else None
        self._url = urlsplit("http://localhost" if self._socket_path else quote(url.rstrip("/"), ":/[]%"))
        self._ca_file, self._place = ca_file, f"slurmrestd at {url}"
        self._turns = threading.Semaphore(_MAX_CONNECTIONS)
        # Each with the time at which it expires.
        self._idle: list[tuple[socket.socket, float]] = []

    def request(
        self, method: str, path: str, headers: Mapping[str, str], body: bytes, timeout: float
    ) -> tuple[int, bytes]:
        """Returns the status and the body. Raises `NoReply` if the server may have got the request."""
        message, response = self._head(method, path, headers, len(body)) + body, Response()
        if not self._turns.acquire(timeout=timeout):
            raise Unreachable(f"{self._place} cannot be reached: {_MAX_CONNECTIONS} calls wait for it")
        try:
            self._exchange(self._reused() or self._connect(timeout), message, response, timeout)
        finally:
            self._turns.release()
        return response.status, bytes(response.body)

    def close(self) -> None:
        while connection := self._reused():
            connection.close()

    def _head(self, method: str, path: str, headers: Mapping[str, str], size: int) -> bytes:
        fields = {"Host": self._url.netloc, **headers, "Content-Length": size}
        lines = [
            f"{method} {self._url.path}{path} HTTP/1.1",
            *(f"{name}: {it}" for name, it in fields.items()),
        ]
        # A job writes its own id in its folder, and a line break in that must not start another request.
        if not all(map(str.isprintable, lines)):
            raise Unreachable(f"{self._place} is not called, since the request has a control character")
        return "\r\n".join([*lines, "", ""]).encode()

    def _exchange(
        self, connection: socket.socket, message: bytes, response: Response, timeout: float
    ) -> None:
        try:
            connection.settimeout(timeout)
            # A server that hangs up early may have said why.
            with suppress(ConnectionError, ssl.SSLError):
                connection.sendall(message)
            response.read(connection)
        except OSError as error:
            raise NoReply(f"{self._place} did not answer: {error}") from None
        finally:
            if response.keeps_alive:
                self._idle.append((connection, time.monotonic() + _IDLE_SECONDS))
            else:
                connection.close()

    def _reused(self) -> socket.socket | None:
        with suppress(IndexError):
            while True:
                connection, expires = self._idle.pop()
                # All that an idle connection can have to read is that the server has closed it.
                (poll := select.poll()).register(connection, select.POLLIN)
                if time.monotonic() < expires and not poll.poll(0):
                    return connection
                connection.close()
        return None

    def _connect(self, timeout: float) -> socket.socket:
        host, trust = self._url.hostname, self._trust if self._url.scheme == "https" else None
        try:
            if self._socket_path:
                with socket.socket(socket.AF_UNIX) as connection:
                    connection.settimeout(timeout)
                    connection.connect(self._socket_path)
                    return connection.dup()
            connection = socket.create_connection((host, self._url.port or (443 if trust else 80)), timeout)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            return trust.wrap_socket(connection, server_hostname=host) if trust else connection
        except (OSError, UnicodeError) as error:
            raise Unreachable(f"{self._place} cannot be reached: {error}") from None

    @cached
    def _trust(self) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=self._ca_file)
        except OSError as error:
            raise Unreachable(f"rest_ca_file, {self._ca_file}, cannot be used: {error.strerror}") from None
