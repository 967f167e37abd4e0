"""A TCP port on loopback before the sandbox's slurmrestd, with TLS if wanted, that can spoil a submission."""

import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler

from jsdl_lrms.testing.sandbox import rest


def certificate(folder, name):
    key, public = folder / f"{name}.key", folder / f"{name}.pem"
    request = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:prime256v1",
        "-nodes",
    ]
    subject = ["-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}"]
    subprocess.run([*request, *subject, "-keyout", key, "-out", public], check=True, capture_output=True)
    return public, key


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def relay(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.requests.append((self.client_address, self.path))
        fault = server.faults.pop(0) if server.faults and self.path.endswith("/submit") else None
        status, reply = (503, b"") if fault == "request lost" else self.ask_slurm(body)
        if fault in ("request lost", "reply lost"):
            self.close_connection = True
            return
        if fault == "gateway":
            status, reply = 504, f"<html>{self.headers}</html>".encode()
        self.send_response(status)
        server.cookies += self.headers.get_all("Cookie", [])
        self.send_header("Set-Cookie", f"user={self.headers['X-SLURM-USER-NAME']}; Path=/")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply[: len(reply) // 2] if fault == "cut short" else reply)
        self.close_connection = fault == "cut short"

    do_GET = do_POST = do_DELETE = relay

    def ask_slurm(self, body):
        with socket.socket(socket.AF_UNIX) as line:
            line.connect(str(self.server.socket_path))
            slurm = HTTPConnection("localhost")
            slurm.sock = line
            slurm.request(self.command, self.path, body or None, dict(self.headers))
            with slurm.getresponse() as response:
                return response.status, response.read()

    def handle(self):
        with suppress(OSError):
            super().handle()

    def log_message(self, *_):
        pass


@contextmanager
def relay(sandbox, certificate=None):
    """Its `faults` are dealt to the next submissions, and its `requests` list each client's port and path."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.daemon_threads, server.block_on_close = True, False
        server.socket_path = rest.url(sandbox.folder).removeprefix("unix:")
        server.faults, server.requests, server.cookies = [], [], []
        server.url = (
            f"{'https://localhost' if certificate else 'http://127.0.0.1'}:{server.server_address[1]}"
        )
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
