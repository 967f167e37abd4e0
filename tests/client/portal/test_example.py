"""examples/portal, served by uvicorn on a socket of the test's own, in front of the sandbox or the fake."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import httpx
import pytest

from jsdl_lrms import dumps

from ...support import PROJECT, shell_job, until
from .support import app, queued, unique

EXAMPLE = PROJECT / "examples/portal"
FACTOR = (EXAMPLE / "factor.jsdl").read_text()
ALICE, BOB = ({"Authorization": f"Bearer {token}"} for token in ("a", "b"))


@pytest.fixture
def serving(tmp_path):
    (tmp_path / "users.json").write_text('{"alice": "a", "bob": "b"}')

    @contextmanager
    def serve():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            url, descriptor = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
            server = subprocess.Popen(
                [
                    sys.executable,
                    "-B",
                    "-m",
                    "uvicorn",
                    f"--app-dir={EXAMPLE}",
                    f"--fd={descriptor}",
                    # Like httpx, it drops an idle connection after 5 s, and could do so under a request.
                    "--timeout-keep-alive=600",
                    "app:app",
                ],
                env=os.environ
                | {"PORTAL_USERS": str(tmp_path / "users.json"), "PORTAL_LEDGER": str(tmp_path / "bill")},
                pass_fds=[descriptor],
            )
        with server, httpx.Client(base_url=url, headers=ALICE, timeout=120, trust_env=False) as web:
            try:
                yield web
            finally:
                server.kill()

    return serve


def post(web, document, key, **headers):
    return web.post("/jobs", content=document, headers={"Idempotency-Key": key} | headers)


def upload(web, job, key, files):
    parts = [("document", ("job.jsdl", dumps(job))), *(("files", each) for each in files.items())]
    return web.post("/jobs", files=parts, headers={"Idempotency-Key": key}).json()["id"]


@contextmanager
def states(web, id):
    with web.stream("GET", f"/jobs/{id}/events") as events:
        yield (json.loads(line.removeprefix("data: "))["state"] for line in events.iter_lines() if line)


def test_a_user_submits_follows_and_reads_and_others_see_nothing(slurm, serving):
    with serving() as web:
        id = post(web, FACTOR, "1").json()["id"]
        with states(web, id) as changes:
            assert list(changes)[-1] == "finished"
        assert web.get(f"/jobs/{id}/output").text == "1001: 7 11 13\n"
        assert [(each["id"], each["exit_code"]) for each in web.get("/jobs").json()] == [(id, 0)]

        paths = [("DELETE", ""), ("GET", ""), ("GET", "/events"), ("GET", "/output"), ("GET", "/files")]
        assert {web.request(verb, f"/jobs/{id}{path}", headers=BOB).status_code for verb, path in paths} == {
            404
        }
        assert web.get("/jobs", headers=BOB).json() == []
        assert post(web, FACTOR, "1", **BOB).json()["id"] != id
        assert web.get("/jobs", headers={"Authorization": "Bearer c"}).status_code == 401

        (fault,) = post(web, dumps(shell_job("true")), "2").json()["faults"]
        assert fault["element"] == "Executable"
        assert post(web, FACTOR.replace("1001", "7"), "1").status_code == 422
        assert post(web, "<not-xml", "3").status_code == 422
        assert post(web, " " * (2**20 + 1), "4").status_code == 413
        assert web.post("/jobs", content=FACTOR).status_code == 422
        assert len(web.get("/jobs").json()) == 1

        id = upload(web, app(name="factor", input="in", output="out/factors"), "5", {"in": b"15"})
        with states(web, id) as changes:
            assert list(changes)[-1] == "finished"
        assert web.get(f"/jobs/{id}/files/out/factors").text == "15: 3 5\n"

        with states(web, id := upload(web, app(name="factor", working_directory="no"), "6", {})) as changes:
            assert list(changes)[-1] == "failed"
        assert web.get(f"/jobs/{id}").json()[0]["message"].endswith("no from [path]")


def test_a_job_is_queued_once_and_outlives_the_portal(slurm, serving):
    name = unique()
    document = dumps(replace(app(name="sleep", arguments=["600"]), name=name))
    with serving() as web, ThreadPoolExecutor(8) as pool:
        (id,) = set(pool.map(lambda _: post(web, document, "k").json()["id"], range(8)))

    with serving() as web:
        assert (post(web, document, "k").json()["id"], queued(name)) == (id, 1)
        with states(web, id) as changes:
            assert "running" in changes
            assert web.delete(f"/jobs/{id}").status_code == 204
            assert list(changes)[-1] == "cancelled"
        assert web.get(f"/jobs/{id}").json()[0]["reason"] == "user"


@pytest.mark.slow
def test_on_the_fake_it_pages_follows_and_bills_and_shows_no_path(jsdl_fake, serving, tmp_path):
    with serving() as web:
        cursor = web.get("/changes").json()["cursor"]
        until((tmp_path / "bill.cursor").exists)
        ids = [upload(web, app(name="factor"), str(key), {"in/a": b"12"}) for key in range(3)]
        assert post(web, dumps(shell_job("true")), "x").status_code == 422
        twice = [("document", ("job.jsdl", FACTOR)), ("files", ("a", b"1")), ("files", ("a", b"2"))]
        assert web.post("/jobs", files=twice, headers={"Idempotency-Key": "y"}).status_code == 422
        assert [job.request["executable"] for job in jsdl_fake.jobs()] == ["/usr/bin/factor"] * 3

        first = web.get("/jobs", params={"limit": 2}).json()
        rest = web.get("/jobs", params={"limit": 2, "after": first[-1]["id"]}).json()
        assert ([each["id"] for each in first + rest], len(first)) == (ids[::-1], 2)

    jsdl_fake.job(ids[0]).write("result", "12: 2 2 3")
    jsdl_fake.job(ids[0]).finish(stdout="done")
    jsdl_fake.job(ids[1]).fail("setup", message=f"cannot enter {jsdl_fake.home}/jobs/x")

    with serving() as web:
        news = web.get("/changes", params={"cursor": cursor})
        assert [each["state"] for each in news.json()["jobs"]] == ["finished", "failed", "pending"]
        assert news.json()["jobs"][1]["message"] == "cannot enter [path]"
        assert web.get(f"/jobs/{ids[0]}/files").json() == {"in/a": 2, "result": 9}
        assert web.get(f"/jobs/{ids[0]}/files/result", params={"offset": 4}).text == "2 2 3"
        assert web.get(f"/jobs/{ids[0]}/output", params={"offset": 2}).text == "ne"
        assert web.get(f"/jobs/{ids[0]}/files/nothing").status_code == 404

        lines = until(lambda: (tmp_path / "bill").read_text().splitlines())
        assert [json.loads(line)["id"] for line in lines] == ids[:2]
