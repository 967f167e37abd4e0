"""The variables by which the processes of a PyTorch-style program find each other."""

import pytest

from .support import lines, run, spmd

# Rank 0 listens at the address, and each of the others tells it its variables there.
MEETING = """
import os, socket, time
rank, local, size = (int(os.environ[name]) for name in ("RANK", "LOCAL_RANK", "WORLD_SIZE"))
port = int(os.environ["MASTER_PORT"])
assert os.environ["MASTER_ADDR"] == socket.gethostname()
if rank == 0:
    with socket.create_server(("127.0.0.1", port)) as server:
        print(rank, local, size, *sorted(server.accept()[0].recv(99).decode() for _ in range(size - 1)))
else:
    while (line := socket.socket()).connect_ex(("127.0.0.1", port)):
        time.sleep(0.1)
    line.sendall(f"{rank} {local} {size}".encode())
"""


@pytest.mark.parametrize("starter", ["srun", "own"])
def test_the_processes_meet_and_each_knows_its_place(user, starter):
    status = run(user, spmd("PyTorch", "python3", "-c", MEETING, processes=4), starter)
    assert lines(status) == ["0 0 4 1 1 4 2 0 4 3 1 4"]


def test_a_document_may_choose_the_address(user):
    job = spmd("PyTorch", "printenv", "MASTER_ADDR", processes=2, environment={"MASTER_ADDR": "n1-ib"})
    assert lines(run(user, job)) == ["n1-ib"] * 2
