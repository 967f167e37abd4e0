"""What a sandbox needs for accounting: slurmdbd, and a MariaDB that listens only on a private socket."""

import os
import pwd
import re
import shlex
import shutil
import socket
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from jsdl_lrms.testing.sandbox.errors import SandboxError

DATABASE, NAME = "mariadbd", "slurmdbd"
PACKAGES = {DATABASE: "mariadb-server-core", "my_print_defaults": "mariadb-client-core", NAME: "slurmdbd"}
CONF = "slurmdbd.conf"
ACCOUNTS = ("physics", "chemistry")
_SOCKET = "state/mariadb.socket"


def is_in(folder: Path) -> bool:
    return (folder / CONF).exists()


def settings(folder: Path, port: int) -> list[str]:
    """Lines for slurm.conf."""
    return [
        "AccountingStorageType=accounting_storage/slurmdbd",
        "AccountingStorageHost=127.0.0.1",
        f"AccountingStoragePort={port}",
        f"AccountingStoragePass={folder}/munge.socket",
        "AccountingStorageEnforce=associations,limits,qos",
        "AccountingStoreFlags=job_comment",
        "JobAcctGatherType=jobacct_gather/linux",
    ]


def own_settings(folder: Path, port: int, slurm_conf: Sequence[str]) -> list[str]:
    """Lines for slurmdbd.conf, which must agree with slurm.conf on who is who and what they may see."""
    return [
        *(line for line in slurm_conf if re.match(r"(?i)(SlurmUser|Auth\w+|PrivateData)=", line)),
        "DbdHost=localhost",
        f"DbdPort={port}",
        "CommunicationParameters=NoInAddrAny",
        f"PidFile={folder}/state/{NAME}.pid",
        f"LogFile={folder}/log/{NAME}.log",
        "StorageType=accounting_storage/mysql",
        "StorageHost=localhost",  # To MariaDB's library this name means the socket.
    ]


def database_command(folder: Path) -> tuple[str, ...]:
    return (
        DATABASE,
        *_database_options(folder),
        f"--socket={folder / _SOCKET}",
        f"--pid-file={folder}/state/{DATABASE}.pid",
        "--skip-networking",
        "--skip-grant-tables",  # Only the sandbox's owner can reach the socket.
    )


def command(folder: Path) -> tuple[str, ...]:
    """slurmdbd has no option that could name the folder, so it is started through a link there."""
    return (f"{folder}/state/{NAME}", "-D")


def prepare(folder: Path, path: str) -> dict[str, str]:
    """Makes the link that `command` names, and returns the variables that slurmdbd needs."""
    link = folder / "state" / NAME
    link.unlink(missing_ok=True)
    link.symlink_to(shutil.which(NAME, path=path) or NAME)
    return {"MYSQL_UNIX_PORT": str(folder / _SOCKET)}


def make_database(folder: Path, path: str) -> None:
    _run(["mariadb-install-db", *_database_options(folder), "--skip-test-db", "--force"], {"PATH": path})


def database_listens(folder: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(folder / _SOCKET)) == 0


def listens(folder: Path) -> bool:
    (port,) = re.findall(r"(?m)^DbdPort=(\d+)", (folder / CONF).read_text())
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(port))) == 0


def fill(clusters: Sequence[str], more: Sequence[str], environment: Mapping[str, str]) -> None:
    """Add the clusters, the accounts and their users, and then make the `more` calls of sacctmgr."""
    users = [pwd.getpwuid(os.geteuid()).pw_name, *([] if os.geteuid() else ["nobody"])]
    accounts = ",".join(ACCOUNTS)
    calls = [
        *(f"add cluster {name}" for name in clusters),
        f"add account {accounts}",
        f"add user {','.join(users)} Account={accounts} DefaultAccount={ACCOUNTS[0]}",
        *more,
    ]
    for arguments in calls:
        _run(["sacctmgr", "--immediate", *shlex.split(arguments)], environment)


def _database_options(folder: Path) -> tuple[str, ...]:
    return (
        "--no-defaults",
        f"--datadir={folder}/state/mariadb",
        f"--tmpdir={folder}/state",
        *([] if os.geteuid() else ["--user=root"]),
        # The data is thrown away, so it need not be large or survive a power cut.
        "--innodb-log-file-size=8M",
        "--innodb-flush-method=nosync",
        "--debug-no-sync",
    )


def _run(argv: Sequence[str], environment: Mapping[str, str]) -> None:
    reply = subprocess.run(argv, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if reply.returncode:
        raise SandboxError(f"{shlex.join(argv)} failed:\n{reply.stdout}{reply.stderr}".strip())
