"""A portal's back end. docs/guides/portal.md says how to run it."""

import json
import logging
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, Header, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from jsdl_lrms import AsyncClient, JsdlError, Refused, TryLater, loads

MAX_BYTES = 2**20
log = logging.getLogger("portal")


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, object]]:
    tokens = json.loads(Path(os.environ["PORTAL_USERS"]).read_text())
    async with AsyncClient(site=Path(__file__).with_name("site.toml")) as client:
        yield {"client": client, "tokens": tokens}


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


async def own_id(id: str, client: UsersClient) -> str:
    try:
        await client.submission(id)
    except Refused:
        raise HTTPException(404) from None
    return id


OwnId = Annotated[str, Depends(own_id)]


@app.exception_handler(JsdlError)
async def tell(_: Request, error: JsdlError) -> JSONResponse:
    if isinstance(error, Refused) and not isinstance(error, TryLater):
        faults = [
            {"element": each.element, "line": each.line, "cause": each.cause, "mend": each.mend}
            for each in error.faults
        ]
        return JSONResponse({"faults": faults}, 422)
    # The cause may name the portal's own files, so it goes to the log.
    log.warning("%s", error)
    advice = "the cluster cannot serve this now; repeat the request, with the same Idempotency-Key"
    return JSONResponse({"detail": advice}, 503, {"Retry-After": "30"})


@app.post("/jobs", status_code=201)
async def submit(request: Request, client: UsersClient, idempotency_key: Annotated[str, Header()]) -> object:
    document = bytearray()
    async for piece in request.stream():
        document += piece
        if len(document) > MAX_BYTES:
            raise HTTPException(413)
    job = await run_in_threadpool(loads, bytes(document))
    submission = await client.submit(job, key=idempotency_key)
    return {"id": submission.id, "jobs": submission.jobs}


@app.get("/jobs")
async def jobs(client: UsersClient) -> object:
    return [status.as_dict() for status in await client.jobs()]


@app.get("/jobs/{id}")
async def status(id: OwnId, client: UsersClient) -> object:
    return [status.as_dict() for status in await client.status(id)]


@app.get("/jobs/{id}/events")
async def events(id: OwnId, client: UsersClient) -> StreamingResponse:
    """Server-sent events: each job's status, and then each change, until all have ended."""
    lines = (f"data: {json.dumps(status.as_dict())}\n\n" async for status in client.watch(id))
    return StreamingResponse(lines, media_type="text/event-stream")


@app.get("/jobs/{id}/output")
async def output(id: OwnId, client: UsersClient) -> StreamingResponse:
    return StreamingResponse(client.logs(id), media_type="application/octet-stream")


@app.delete("/jobs/{id}", status_code=204)
async def cancel(id: OwnId, client: UsersClient) -> None:
    await client.cancel(id)
