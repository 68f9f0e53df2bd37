"""Opens the workers' events and scores for a command that only reads them."""

from typing import TYPE_CHECKING

from caselink.schemas.errors import CaselinkError

if TYPE_CHECKING:
    from caselink.schemas.settings import Settings
    from caselink.workers.client import Client


def existing(settings: "Settings", *, events: bool = True, scores: bool = False) -> "Client":
    """Refuses a place where no worker has run: "nothing is held" would be a wrong answer, not an empty one."""
    from caselink.workers.client import Client

    if events and not settings.kafka and not (settings.data / f"{settings.prefix}events.sqlite").exists():
        raise CaselinkError(f"{settings.data} holds no events. Give the workers' --kafka or --data.")
    if scores and not settings.redis and not (settings.data / f"{settings.prefix}scores.sqlite").exists():
        raise CaselinkError(f"{settings.data} holds no scores. Give the workers' --redis or --data.")
    return Client(settings)
