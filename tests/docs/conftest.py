import os
import shutil

import pytest


@pytest.fixture
def login(user, server, sandbox, sockets):
    """A login node of the sandbox. Whatever host the user names, ssh and sftp go there."""
    server.log_in_with(**sandbox.environment)
    server.write("ssh_config", server.config.read_text().replace("Host cluster", "Host *"))
    server.write(
        "sshd_config", (server.folder / "sshd_config").read_text() + "Subsystem sftp internal-sftp\n"
    )
    (user.home / "bin").mkdir()
    for program in ("ssh", "sftp"):
        user.write(
            f"bin/{program}", f'#!/bin/sh\nexec {shutil.which(program)} -F {server.config} "$@"\n', 0o755
        )
    os.chown(sockets, user.account.pw_uid, user.account.pw_gid)
    user.environment |= {"PATH": f"{user.home}/bin:{user.environment['PATH']}", "XDG_RUNTIME_DIR": sockets}
    return server
