import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from jsdl_lrms import Refused, Unreachable
from jsdl_lrms.transports.base import NoReply, Reply
from jsdl_lrms.transports.ssh import SshTransport

from ..requirements import require
from ..support import PROJECT, until

TEXTS = [
    "",
    "a b",
    "it's",
    '"',
    "$(touch x)",
    "`touch x`",
    "!!",
    "a\nb\n",
    "\\",
    "*",
    "-n",
    "é",
    "}",
    "\x01\x7f",
]
PATH = {"PATH": "/usr/bin:/bin"}
every_shell = pytest.mark.parametrize("server", ["bash", "dash", "tcsh"], indirect=True)


def transport_to(server, *options):
    return SshTransport("cluster", [*server.options, *options], 60)


@pytest.fixture
def ssh(server):
    with closing(transport_to(server)) as transport:
        yield transport


@every_shell
def test_text_stays_text_whatever_the_login_shell_and_its_chatter(ssh, server):
    code = 'printf "%s\\0" "$@" "$V"; cat; echo said >&2; exit 255'

    reply = ssh.run(["sh", "-c", code, "sh", *TEXTS], PATH | {"V": "|".join(TEXTS)}, 60, "\n".join(TEXTS))

    assert reply == Reply(255, "\0".join([*TEXTS, "|".join(TEXTS), "\n".join(TEXTS)]), "said\n")
    assert not (server.home / "x").exists()


@every_shell
def test_programs_are_found_on_the_login_path(ssh, server):
    server.write("home/bin/only-after-login", "#!/bin/sh\necho found\n", 0o755)

    assert ssh.run(["only-after-login"], ssh.environment(), 60).stdout == "found\n"
    assert ssh.directory() == str(server.home)
    assert ssh.identity().user == server.account.pw_name


def test_a_program_gets_only_the_variables_given_and_none_is_on_a_command_line(ssh):
    secret = os.urandom(8).hex()

    variables = ssh.run(["env"], PATH | {"TOKEN": secret}, 60).stdout.splitlines()
    ancestry = """p=$$; while [ "$p" -gt 1 ]; do
        cat /proc/$p/cmdline; p=$(sed -n "s/^PPid:.//p" /proc/$p/status); done"""
    lines = ssh.run(["sh", "-c", ancestry], PATH | {"TOKEN": secret}, 60).stdout

    assert set(variables) - {"SHLVL=0", "SHLVL=1"} == {"PATH=/usr/bin:/bin", f"TOKEN={secret}"}
    assert "sshd" in lines
    assert secret not in lines


def test_files_go_and_come_byte_for_byte(ssh, server):
    folder, data = server.home / "it's $a\n*/b", bytes(range(256)) * 1000 + b"\n\0"

    ssh.write(f"{folder}/data", data)
    ssh.write(f"{folder}/empty", b"")

    assert (folder / "data").read_bytes() == data
    assert folder.stat().st_mode & 0o777 == folder.parent.stat().st_mode & 0o777 == 0o700
    names = ["data", "absent", "empty", "no/such/folder"]
    assert ssh.read([f"{folder}/{name}" for name in names]) == [data, None, b"", None]
    assert ssh.read_part(f"{folder}/data", 10, 100_000) == (data[10:100_010], len(data))
    assert ssh.read_part(f"{folder}/data", len(data) + 1, 5) == (b"", len(data))
    assert ssh.read_part("/dev/zero", 0, 5) == ssh.read_part(f"{folder}/absent", 0, 5) == (b"", 0)

    (folder / "link").symlink_to(server.home / "bin")
    ssh.remove(str(folder))
    assert not folder.exists()
    assert (server.home / "bin").exists()


def test_a_file_that_cannot_be_seen_is_not_called_absent(ssh, server):
    ssh.write(f"{server.home}/closed/job/record", b"")
    (server.home / "closed").chmod(0)
    try:
        with pytest.raises(Unreachable, match="cannot read"):
            ssh.read([f"{server.home}/closed/job/record"])
        with pytest.raises(Unreachable, match="Permission denied"):
            ssh.write(f"{server.home}/closed/new", b"")
    finally:
        (server.home / "closed").chmod(0o700)


def test_many_files_take_one_round_trip(ssh, server):
    server.write("home/.bashrc", "echo >>~/sessions\n")
    paths = [str(server.write(f"home/{number}", str(number))) for number in range(1000)]

    assert ssh.read(paths) == [b"%d" % number for number in range(1000)]
    assert (server.home / "sessions").read_text() == "\n"


def test_requests_share_a_session_and_one_that_has_ended_is_replaced(ssh, server):
    server.write("home/.bashrc", "echo >>~/sessions\n")

    assert [ssh.run(["cat"], PATH, 60, text).stdout for text in TEXTS] == TEXTS
    assert (server.home / "sessions").read_text() == "\n"
    server.cut()
    assert ssh.run(["echo", "again"], PATH, 60).stdout == "again\n"


def test_a_large_file_goes_in_pieces(ssh, server):
    pieces = [os.urandom(2**20) for _ in range(5)]

    ssh.write_pieces(f"{server.home}/new/program", iter(pieces), is_program=True)

    (path,) = (server.home / "new").iterdir()
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"".join(pieces), 0o700)


def test_many_threads_share_one_connection(ssh, server):
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(lambda number: ssh.run(["echo", str(number)], PATH, 60), range(16)))

    assert [reply.stdout for reply in replies] == [f"{number}\n" for number in range(16)]
    assert len(server.connections) == 1


def test_the_users_own_shared_connection_is_used(server, sockets):
    server.write("ssh_config", f"{server.config.read_text()}ControlPath {sockets}/own\n")
    master = ["ssh", *server.options, "-M", "-oControlPersist=60", "cluster", "true"]
    subprocess.run(master, check=True, stdin=subprocess.DEVNULL)

    assert transport_to(server).run(["true"], PATH, 60).code == 0
    assert len(server.connections) == 1


def test_ssh_may_ask_for_a_secret_and_does_so_once(server, monkeypatch):
    subprocess.run(
        ["ssh-keygen", "-qp", "-P", "", "-N", "sesame", "-f", server.folder / "user_key"], check=True
    )
    asker = server.write("ask", f"#!/bin/sh\necho >>{server.folder}/asked; echo sesame\n", 0o755)
    monkeypatch.setenv("SSH_ASKPASS", str(asker))
    monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "force")

    codes = [transport_to(server, "-oBatchMode=no").run(["true"], PATH, 60).code for _ in range(2)]

    assert codes == [0, 0]
    assert (server.folder / "asked").read_text() == "\n"


@pytest.mark.parametrize(
    "lax",
    ["StrictHostKeyChecking no", "StrictHostKeyChecking accept-new", "NoHostAuthenticationForLocalhost yes"],
)
@pytest.mark.parametrize("known", ["none", "another"])
def test_an_unknown_or_changed_host_key_is_never_accepted(ssh, server, lax, known):
    host = (server.folder / "known_hosts").read_text().split()[0]
    before = f"{host} {(server.folder / 'user_key.pub').read_text()}" if known == "another" else ""
    server.write("known_hosts", before)
    server.write("ssh_config", f"{server.config.read_text()}{lax}\n")

    with pytest.raises(Unreachable, match="Host key verification failed") as raised:
        ssh.run(["touch", "ran"], PATH, 60)

    assert raised.type is Unreachable
    assert (server.folder / "known_hosts").read_text() == before
    assert not (server.home / "ran").exists()


@pytest.mark.parametrize("destination", ["-oProxyCommand=true", "", "a b", "a;b", "$(a)", "a\n", "u@`a`"])
def test_a_destination_is_never_an_option_or_a_command(destination):
    with pytest.raises(Refused, match="not a destination"):
        SshTransport(destination, [], 60)


def test_a_folder_for_sockets_that_others_can_enter_is_not_used(ssh, server, sockets):
    folder = Path(sockets, f"jsdl-ssh-{os.getuid()}")
    folder.mkdir()
    folder.chmod(0o777)

    with pytest.raises(Unreachable, match="only you can enter"):
        ssh.identity()
    assert server.connections == []


def test_what_surely_did_not_run_is_plainly_unreachable(ssh, server):
    with pytest.raises(Unreachable, match="cannot run absent on cluster") as missing:
        ssh.run(["absent"], PATH, 60)
    server.is_down = True
    server.cut()
    with pytest.raises(Unreachable, match="cannot reach cluster") as down:
        ssh.run(["true"], PATH, 60)

    assert missing.type is down.type is Unreachable


def test_a_reply_that_is_cut_off_or_late_is_no_reply(ssh, server):
    code = "echo part; touch began; until [ -e go ]; do sleep 0.1; done"
    with ThreadPoolExecutor() as pool:
        call = pool.submit(ssh.run, ["sh", "-c", code], PATH, 60)
        until((server.home / "began").exists)
        server.cut()
        assert isinstance(call.exception(), NoReply)

    def too_late():
        # On a busy machine the time can pass while connecting, which is a plain Unreachable.
        with pytest.raises(Unreachable) as raised:
            ssh.run(["sleep", "600"], PATH, 1)
        return raised.type is NoReply and raised.value

    assert "did not answer" in str(until(too_late))
    server.write("home/go", "")
    assert ssh.run(["echo", "again"], PATH, 60).stdout == "again\n"


def test_the_far_sides_code_passes_shellcheck():
    require("shellcheck")
    subprocess.run(["shellcheck", "--shell=bash", PROJECT / "jsdl_lrms/transports/remote.bash"], check=True)
