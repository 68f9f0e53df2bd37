"""The one kind of fault that a worker waits out."""

from typing import Literal

from caselink.schemas.errors import CaselinkError

Service = Literal["kafka", "redis", "sqlite"]


class Outage(CaselinkError):
    """A service is out of reach, or this worker has lost its turn. Starting over from the last commit is safe."""

    def __init__(self, service: Service, message: str) -> None:
        super().__init__(message)
        self.service = service
