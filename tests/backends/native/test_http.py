"""Each way in which slurmrestd, or a proxy before it, may frame or spoil a reply."""

import socketserver
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import parse_headers

import pytest

from jsdl_lrms import Unreachable
from jsdl_lrms.backends.slurm.native import connections
from jsdl_lrms.backends.slurm.native.connections import Connections
from jsdl_lrms.transports.base import NoReply

OK = b"HTTP/1.1 200 OK\r\n"
WHOLE = OK + b"Content-Length: 2\r\n\r\n{}"
# In a reply, where the server hangs up.
HANG_UP = None


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        while line := self.rfile.readline():
            headers = parse_headers(self.rfile)
            self.server.requests.append((self.client_address, line, headers))
            for piece in self.server.answer(
                lambda size=headers["Content-Length"]: self.rfile.read(int(size))
            ):
                if piece is HANG_UP:
                    return
                self.wfile.write(piece)


@contextmanager
def served(answer, path=""):
    """`answer` is given a function that reads the request's body, and returns the pieces of the reply."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, server.block_on_close = True, False
        server.answer, server.requests = answer, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            with closing(Connections(f"http://127.0.0.1:{server.server_address[1]}{path}", None)) as own:
                yield own, server.requests
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def _never_idle(monkeypatch):
    monkeypatch.setattr(connections, "_IDLE_SECONDS", 3600)


@pytest.mark.parametrize(
    ("reply", "used"),
    [
        ([WHOLE], 1),
        ([bytes([byte]) for byte in WHOLE], 1),
        ([OK + b"Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n", b"1\r\n}\r\n0\r\n\r\n"], 1),
        ([b"HTTP/1.1 100 Continue\r\n\r\n", b"HTTP/1.1 103 Early Hints\r\n\r\n", WHOLE], 1),
        ([OK + b"Connection: close\r\nContent-Length: 2\r\n\r\n{}"], 2),
        ([WHOLE + b"\0"], 2),
        ([WHOLE + b"HTTP/1.1 500 Error\r\nContent-Length: 4\r\n\r\nmore"], 2),
        ([b"HTTP/1.0 200 OK\r\n\r\n{}", HANG_UP], 2),
    ],
    ids=[
        "whole",
        "by the byte",
        "chunked",
        "after hints",
        "closing",
        "stray bytes",
        "two replies",
        "until the end",
    ],
)
def test_a_reply_is_read_whole_and_its_connection_kept_if_it_may_be(reply, used):
    with served(lambda _: reply) as (own, requests):
        assert [own.request("GET", "/", {}, b"", 60) for _ in range(2)] == [(200, b"{}")] * 2

    assert len({port for port, *_ in requests}) == used


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        ([HANG_UP], 60),
        ([OK, HANG_UP], 60),
        ([b"HTTP/1.1 103 Early Hints\r\n\r\n", HANG_UP], 60),
        ([b"X-SLURM-USER-TOKEN: secret\r\n\r\n"], 60),
        ([WHOLE[:-1]], 0.2),
    ],
    ids=["none", "half a head", "only hints", "not HTTP", "stalled"],
)
def test_a_spoilt_reply_leaves_a_doubt_and_is_never_taken_for_the_next(reply, seconds):
    with served(lambda read: reply if read() == b"first" else [WHOLE]) as (own, requests):
        with pytest.raises(NoReply) as doubt:
            own.request("POST", "/", {}, b"first", seconds)

        assert own.request("POST", "/", {}, b"second", 60) == (200, b"{}")

    assert "secret" not in str(doubt.value)
    assert len({port for port, *_ in requests}) == len(requests)


def test_a_connection_is_not_used_again_after_an_error():
    error = WHOLE.replace(b"200 OK", b"500 Error")
    with served(lambda _: [error]) as (own, requests):
        assert [own.request("GET", "/", {}, b"", 60) for _ in range(2)] == [(500, b"{}")] * 2

    assert len({port for port, *_ in requests}) == 2


def test_a_refusal_is_heard_though_the_server_hangs_up_on_a_long_request():
    refusal = [b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n", HANG_UP]
    with served(lambda _: refusal) as (own, _):
        assert own.request("POST", "/", {}, bytes(2**25), 60) == (413, b"")


def test_each_of_many_threads_gets_its_own_reply():
    def echo(read):
        return [OK + b"Content-Length: %d\r\n\r\n" % len(body := read()), body]

    bodies = [b"%d" % number * 10_000 for number in range(100)]
    with served(echo) as (own, requests), ThreadPoolExecutor(4) as threads:
        replies = list(threads.map(lambda body: own.request("POST", "/", {}, body, 60)[1], bodies))

    assert replies == bodies
    assert len({port for port, *_ in requests}) <= 4


def test_the_path_of_the_url_comes_first_and_no_text_starts_another_request():
    with served(lambda _: [WHOLE], "/caf\u00e9/") as (own, requests):
        own.request("GET", "/job/1_[2-3]?a=b", {"Name": "value"}, b"", 60)
        with pytest.raises(Unreachable, match="control character"):
            own.request("DELETE", "/job/1 HTTP/1.1\r\n\r\nDELETE /job/2", {}, b"", 60)

    ((_, line, headers),) = requests
    assert (line, headers["Name"]) == (b"GET /caf%C3%A9/job/1_[2-3]?a=b HTTP/1.1\r\n", "value")
    assert headers["Host"].startswith("127.0.0.1:")
