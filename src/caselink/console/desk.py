"""What every route works with."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request, Response
from pydantic import BaseModel

from caselink.console.access_log import AccessLog
from caselink.console.casebook.follower import Follower
from caselink.console.signin.caller import Analyst
from caselink.engine.folder import Kind
from caselink.schemas.settings import Settings
from caselink.workers.client import Client
from caselink.workers.worker import Worker


@dataclass(frozen=True)
class Desk:
    """One running console's parts."""

    settings: Settings
    client: Client
    follower: Follower
    access_log: AccessLog
    models: dict[Kind, tuple[Path, str]]
    """The folder and the version of each model that the console was given."""
    base_map: bytes | None
    workers: list[Worker]
    """Those that run in this process."""


async def _desk(request: Request) -> Desk:
    return request.app.state.desk


AtDesk = Annotated[Desk, Depends(_desk)]


@dataclass
class _Viewer:
    request: Request
    caller: Analyst
    desk: AtDesk

    def show(self, page: BaseModel, action: str, **subject: object) -> Response:
        """Logs the view and answers. An open page asks again and again, and only a change is sent and logged."""
        body = page.model_dump_json().encode()
        headers = {"ETag": f'"{hashlib.sha256(body).hexdigest()}"'}
        if self.request.headers.get("if-none-match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        self.desk.access_log.record(self.caller, action, **subject)
        return Response(body, media_type="application/json", headers=headers)


Viewer = Annotated[_Viewer, Depends()]
