"""Reading part of a log or a file, and uploading from open files."""

import asyncio
import io
import os

import pytest

from jsdl_lrms import Application, AsyncClient, Client, Job, NotFound, Refused
from jsdl_lrms.client import files, logs

JOB = Job(application=Application(executable="solver"))


@pytest.mark.parametrize("text", ["", "\n", "one", "one\n\nthree\nfour and more\n", "\n\na\nlast has no end"])
def test_a_tail_is_the_last_lines_wherever_the_pieces_end(jsdl_fake, monkeypatch, text):
    jsdl_fake.finish_next(stdout=text)
    client = Client()
    id, lines = client.submit(JOB).id, text.encode().splitlines(keepends=True)
    for size in (1, 3, 100):
        monkeypatch.setattr(logs, "_CHUNK", size)
        for count in range(6):
            assert b"".join(client.logs(id, tail=count)) == b"".join(lines[max(0, len(lines) - count) :])


def test_a_log_is_read_on_from_an_offset(jsdl_fake):
    client = Client()
    id = client.submit(JOB).id
    jsdl_fake.job(id).start(stdout="abc")
    assert [b"".join(client.logs(id, offset=offset)) for offset in (1, 3, 99)] == [b"bc", b"", b""]
    assert [list(client.logs(id, offset=offset)) for offset in (2**60, 10**30)] == [[], []]
    jsdl_fake.job(id).finish(stdout="def")
    assert b"".join(client.logs(id, offset=3, follow=True)) == b"def"
    with pytest.raises(Refused, match="negative"):
        client.logs(id, offset=-1)


def test_a_file_is_read_by_range(jsdl_fake, monkeypatch):
    monkeypatch.setattr(files, "PIECE_SIZE", 4)
    client, data = Client(), b"0123456789"
    id = client.submit(JOB, files={"a": data}).id
    for offset, length in [(0, None), (3, None), (2, 4), (1, 6), (8, 99), (10, None), (2**60, 1), (2, 0)]:
        assert b"".join(client.fetch(id, "a", offset=offset, length=length)) == data[offset:][:length]
    with pytest.raises(NotFound):
        client.fetch(id, "b")


def pipe(data):
    reading, writing = os.pipe()
    os.write(writing, data)
    os.close(writing)
    return os.fdopen(reading, "rb")


@pytest.mark.parametrize("opened", [io.BytesIO, pipe])
def test_an_open_file_is_uploaded_whole_for_each_job_and_counts_as_its_bytes(jsdl_fake, opened):
    client = Client()
    with opened(b"header,data") as file:
        file.read(7)
        submissions = client.submit_many([JOB, JOB], ["k1", "k2"], files={"a": file})
    assert [b"".join(client.fetch(each.id, "a")) for each in submissions] == [b"data"] * 2
    assert client.submit(JOB, key="k1", files={"a": b"data"}).id == submissions[0].id
    with pytest.raises(TypeError, match="'rb'"):
        client.submit(JOB, files={"a": io.StringIO("text")})


def test_the_asynchronous_client_has_the_same(jsdl_fake):
    async def use():
        async with AsyncClient() as client:
            cursor = (await client.changes()).cursor
            jsdl_fake.finish_next(stdout="a\nb\n")
            id = (await client.submit(JOB, files={"f": io.BytesIO(b"0123")})).id
            assert (
                (await client.changes(cursor)).statuses == await client.jobs(state="finished", limit=1) != []
            )
            assert [piece async for piece in client.logs(id, offset=2)] == [b"b\n"]
            assert [piece async for piece in client.fetch(id, "f", offset=1, length=2)] == [b"12"]

    asyncio.run(use())
