"""A real sshd on loopback, with keys, an account and a home of its own. It never runs as root."""

import json
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from ..requirements import require

_CHATTER = "echo Welcome; printf 'no line end'; echo 'Mind your quota' >&2\n"


class Server:
    """It accepts connections itself and gives each to `sshd -i`, so that it can count and cut them."""

    def __init__(self, parent, shell="bash"):
        require("ssh", "ssh-keygen", "sshd", shell)
        self.account = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
        self.folder = Path(tempfile.mkdtemp(dir=parent))
        self.home, self.config = self.folder / "home", self.folder / "ssh_config"
        self._connections, self._starting, self.is_down = [], threading.Lock(), False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._configure(shutil.which(shell))
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    @property
    def connections(self):
        """Each with its sshd, which may have answered before the thread that started it goes on."""
        with self._starting:
            return list(self._connections)

    @property
    def options(self):
        return ["-F", str(self.config)]

    def profile(self, **settings):
        """A site profile that reaches this server."""
        settings = {"ssh": "cluster", "ssh_options": self.options} | settings
        return self.write("site.toml", "".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items()))

    def write(self, name, text, mode=0o644):
        path = self.folder / name
        path.write_text(text)
        path.chmod(mode)
        os.chown(path, self.account.pw_uid, self.account.pw_gid)
        return path

    def log_in_with(self, **variables):
        """Only a login shell gets these variables, and ~/bin on its PATH."""
        variables = {"SLURM_CONF": os.devnull} | variables | {"PATH": f"{self.home}/bin:/usr/bin:/bin"}
        self.write("home/.profile", _CHATTER + "".join(f"export {k}={v}\n" for k, v in variables.items()))
        self.write("home/.login", "".join(f"setenv {k} {v}\n" for k, v in variables.items()))

    def cut(self):
        for connection, sshd in self.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            sshd.wait()
            connection.close()

    def stop(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._listener.close()
        self.cut()

    def _configure(self, shell):
        folder, account, port = self.folder, self.account, self._listener.getsockname()[1]
        (self.home / "bin").mkdir(parents=True)
        for key in ("host_key", "user_key"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        for path in (folder, *folder.rglob("*")):
            os.chown(path, account.pw_uid, account.pw_gid)
        self.write("passwd", f"{account.pw_name}:*:{account.pw_uid}:{account.pw_gid}::{self.home}:{shell}\n")
        self.write("known_hosts", f"[127.0.0.1]:{port} {(folder / 'host_key.pub').read_text()}")
        self.write("banner", "Authorised users only\n")
        self.write("home/.bashrc", _CHATTER)
        self.write("home/.cshrc", "echo Welcome; echo -n 'no line end'\n")
        self.log_in_with()
        self.write(
            "sshd_config",
            f"HostKey {folder}/host_key\nAuthorizedKeysFile {folder}/user_key.pub\nBanner {folder}/banner\n"
            "AuthenticationMethods publickey\nStrictModes no\nKexAlgorithms curve25519-sha256\n",
        )
        self.write(
            "ssh_config",
            f"Host cluster\nHostName 127.0.0.1\nPort {port}\nUser {account.pw_name}\n"
            f"IdentityFile {folder}/user_key\nIdentitiesOnly yes\nIdentityAgent none\nBatchMode yes\n"
            f"UserKnownHostsFile {folder}/known_hosts\nGlobalKnownHostsFile /dev/null\n",
        )

    def _serve(self):
        argv = [shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin"), "-i", "-e", "-f", "sshd_config"]
        # The account's shell and home come from our own file, since nobody has neither.
        variables = {
            "LD_PRELOAD": "libnss_wrapper.so",
            "NSS_WRAPPER_PASSWD": str(self.folder / "passwd"),
            "NSS_WRAPPER_GROUP": "/etc/group",
        }
        ids = {"user": self.account.pw_uid, "group": self.account.pw_gid, "extra_groups": []}
        options = {"env": variables, "cwd": self.folder} | (ids if os.getuid() == 0 else {})
        with suppress(OSError), (self.folder / "log").open("w") as log:
            while True:
                connection, _ = self._listener.accept()
                if self.is_down:
                    connection.close()
                    continue
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                with self._starting:
                    sshd = subprocess.Popen(argv, stdin=connection, stdout=connection, stderr=log, **options)
                    self._connections.append((connection, sshd))
