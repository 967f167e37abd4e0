"""A portal's back end. docs/guides/portal.md says how to run it."""

import asyncio
import json
import logging
import os
import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, Header, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from jsdl_lrms import AsyncClient, JsdlError, NotFound, Refused, Status, TryLater, loads

MAX_DOCUMENT_BYTES, MAX_UPLOAD_BYTES = 2**20, 2**26
log = logging.getLogger("portal")


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, object]]:
    tokens = json.loads(Path(os.environ["PORTAL_USERS"]).read_text())
    async with (
        AsyncClient(site=Path(__file__).with_name("site.toml")) as client,
        asyncio.TaskGroup() as tasks,
    ):
        ledger = os.environ.get("PORTAL_LEDGER")
        billing = tasks.create_task(bill(client, Path(ledger))) if ledger else None
        yield {"client": client, "tokens": tokens}
        if billing:
            billing.cancel()


async def bill(client: AsyncClient, ledger: Path) -> None:
    """Adds a line for each job that ends, also while the portal is down. A crash can repeat one."""
    saved = ledger.with_suffix(".cursor")
    while True:
        try:
            page = await client.changes(saved.read_text() if saved.exists() else None)
        except JsdlError as error:
            log.warning("%s", error)
        else:
            ended = [each for each in page.statuses if each.state in ("finished", "failed", "cancelled")]
            with ledger.open("a") as file:
                file.writelines(f"{json.dumps(each.as_dict())}\n" for each in ended)
            # Last, and in one step, so that no ending is passed before it is written.
            saved.with_suffix(".draft").write_text(page.cursor)
            saved.with_suffix(".draft").replace(saved)
        await asyncio.sleep(10)


app = FastAPI(lifespan=lifespan)


async def users_client(
    request: Request, login: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]
) -> AsyncClient:
    """Put your own log-in here. All else sees only this user's jobs."""
    for user, token in request.state.tokens.items():
        if secrets.compare_digest(token.encode(), login.credentials.encode()):
            return request.state.client.scoped(user)
    raise HTTPException(401, headers={"WWW-Authenticate": "Bearer"})


UsersClient = Annotated[AsyncClient, Depends(users_client)]
Offset = Annotated[int, Query(ge=0)]


def hidden(text: str) -> str:
    """Without absolute paths, which a message of the scheduler's or of the job script's may hold."""
    return re.sub(r"(?<![\w./:])/[^\s/'\"]+/[^\s'\"]*", "[path]", text)


def shown(status: Status) -> dict[str, object]:
    history = [replace(each, text=hidden(each.text)) for each in status.history]
    return replace(status, message=hidden(status.message), history=tuple(history)).as_dict()


async def download(pieces: AsyncIterator[bytes]) -> StreamingResponse:
    """Reads the first piece at once, so that a refusal comes before the reply's status."""
    first = await anext(pieces, b"")

    async def whole() -> AsyncIterator[bytes]:
        yield first
        async for piece in pieces:
            yield piece

    return StreamingResponse(whole(), media_type="application/octet-stream")


@app.exception_handler(JsdlError)
async def tell(_: Request, error: JsdlError) -> JSONResponse:
    if isinstance(error, NotFound):
        return JSONResponse({"detail": "Not Found"}, 404)
    if isinstance(error, Refused) and not isinstance(error, TryLater):
        faults = [
            {
                "element": each.element,
                "line": each.line,
                "cause": hidden(each.cause),
                "mend": hidden(each.mend),
            }
            for each in error.faults
        ]
        return JSONResponse({"faults": faults}, 422)
    # The cause may name the portal's own files, so it goes to the log.
    log.warning("%s", error)
    advice = "the cluster cannot serve this now; repeat the request, with the same Idempotency-Key"
    return JSONResponse({"detail": advice}, 503, {"Retry-After": "30"})


@app.post("/jobs", status_code=201)
async def submit(request: Request, client: UsersClient, idempotency_key: Annotated[str, Header()]) -> object:
    """The body is a document, or a form with one as `document` and any number of `files`."""
    is_form = request.headers.get("Content-Type", "").startswith("multipart/")
    if "Content-Length" not in request.headers or "Transfer-Encoding" in request.headers:
        raise HTTPException(411)
    if int(request.headers["Content-Length"]) > (MAX_UPLOAD_BYTES if is_form else MAX_DOCUMENT_BYTES):
        raise HTTPException(413)
    document, files = b"", {}
    if is_form:
        for name, part in (await request.form()).multi_items():
            if isinstance(part, str) or name not in ("document", "files"):
                raise HTTPException(422, "send the files `document` and `files`")
            if name == "files":
                if part.filename in files:
                    raise HTTPException(422, f"two files are called {part.filename}")
                files[part.filename or ""] = part.file
            elif len(document := await part.read(MAX_DOCUMENT_BYTES + 1)) > MAX_DOCUMENT_BYTES:
                raise HTTPException(413)
    job = await run_in_threadpool(loads, document if is_form else await request.body())
    submission = await client.submit(job, key=idempotency_key, files=files)
    return {"id": submission.id, "jobs": submission.jobs}


@app.get("/jobs")
async def jobs(
    client: UsersClient,
    state: str | None = None,
    after: str | None = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> object:
    """Newest first. For the next page, give the last id as `after`."""
    return list(map(shown, await client.jobs(state=state, after=after, limit=limit, newest_first=True)))


@app.get("/changes")
async def changes(client: UsersClient, cursor: str | None = None) -> object:
    page = await client.changes(cursor)
    return {"jobs": list(map(shown, page.statuses)), "cursor": page.cursor}


@app.get("/jobs/{id}")
async def status(id: str, client: UsersClient) -> object:
    return list(map(shown, await client.status(id)))


@app.get("/jobs/{id}/events")
async def events(id: str, client: UsersClient) -> StreamingResponse:
    """Server-sent events: each job's status, and then each change, until all have ended."""
    await client.submission(id)
    lines = (f"data: {json.dumps(shown(status))}\n\n" async for status in client.watch(id))
    return StreamingResponse(lines, media_type="text/event-stream")


@app.get("/jobs/{id}/output")
async def output(id: str, client: UsersClient, offset: Offset = 0) -> StreamingResponse:
    return await download(client.logs(id, offset=offset))


@app.get("/jobs/{id}/files")
async def files(id: str, client: UsersClient) -> object:
    return await client.files(id)


@app.get("/jobs/{id}/files/{name:path}")
async def file(id: str, name: str, client: UsersClient, offset: Offset = 0) -> StreamingResponse:
    return await download(client.fetch(id, name, offset=offset))


@app.delete("/jobs/{id}", status_code=204)
async def cancel(id: str, client: UsersClient) -> None:
    await client.cancel(id)
