"""Real servers on loopback. Each serves a folder, to `USER` with `PASSWORD` where it asks who is there."""

import base64
import os
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

from ...requirements import require

USER, PASSWORD, SIGNATURE = "carol", "hunter2\"\\t$(x)'@:/#%41", "sig=hunter2&se=1"
LOGIN = f"{USER}:{quote(PASSWORD, safe='')}"


class _Web(SimpleHTTPRequestHandler):
    """The first word of a path says how it behaves."""

    def do_GET(self):
        if self.path.startswith(("/cut", "/stall")):
            self.send_response(200)
            self.send_header("Content-Length", "1000")
            self.end_headers()
            self.wfile.write(b"half")
            if self.path.startswith("/stall"):
                self._stall()
        elif self._admits():
            super().do_GET()

    def do_PUT(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.startswith("/stall"):
            self._stall()
        elif self._admits():
            path = Path(self.translate_path(self.path))
            if self.headers["If-None-Match"] and path.exists():
                return self._answer(412)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            self._answer(201)
        return None

    def _stall(self):
        self.server.stalled.set()
        with suppress(OSError):
            self.rfile.read(1)

    def _admits(self):
        basic = f"Basic {base64.b64encode(f'{USER}:{PASSWORD}'.encode()).decode()}"
        if self.path.startswith("/moved"):
            return self._answer(307, Location=f"http://127.0.0.1:{self.server.plain_port}{self.path[6:]}")
        if self.path.startswith("/private") and self.headers["Authorization"] != basic:
            return self._answer(401)
        if self.path.startswith("/signed") and not self.path.endswith(f"?{SIGNATURE}"):
            return self._answer(403)
        return True

    def _answer(self, code, **headers):
        self.send_response(code)
        for name, value in (headers | {"Content-Length": "0"}).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def web(folder, certificate=None, plain_port=None):
    require("curl")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Web, directory=folder)) as server:
        server.stalled, server.plain_port = threading.Event(), plain_port or server.server_port
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url = f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def make_certificate(folder):
    require("openssl")
    certificate = folder / "server.pem"
    options = "-x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    files = ["-out", certificate, "-keyout", certificate.with_suffix(".key")]
    subprocess.run(["openssl", "req", *options.split(), *files], check=True, capture_output=True)
    return certificate


@contextmanager
def ftp(folder):
    require("curl")
    authorizer = DummyAuthorizer()
    authorizer.add_user(USER, PASSWORD, str(folder), perm="elradfmw")
    handler = type("Handler", (FTPHandler,), {"authorizer": authorizer, "auth_failed_timeout": 0.01})
    server, over = FTPServer(("127.0.0.1", 0), handler, ioloop=IOLoop()), threading.Event()

    def serve():
        while not over.is_set():
            server.serve_forever(timeout=0.02, blocking=False, handle_exit=False)
        server.close_all()

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield f"ftp://{LOGIN}@127.0.0.1:{server.address[1]}"
    finally:
        over.set()
        thread.join()


@contextmanager
def rsync(folder):
    require("rsync")
    settings, secrets = folder.with_name("rsyncd.conf"), folder.with_name("rsyncd.secrets")
    secrets.write_text(f"{USER}:{PASSWORD}\n")
    secrets.chmod(0o600)
    identity = "uid = 0\ngid = 0\n" if os.getuid() == 0 else ""
    settings.write_text(
        f"use chroot = no\nreverse lookup = no\nlog file = {folder.with_name('rsyncd.log')}\n{identity}"
        f"[files]\npath = {folder}\nread only = no\nauth users = {USER}\nsecrets file = {secrets}\n"
    )

    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    subprocess.run(["rsync", "--daemon", f"--config={settings}"], stdin=connection)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield f"rsync://{LOGIN}@127.0.0.1:{listener.getsockname()[1]}/files"
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()
