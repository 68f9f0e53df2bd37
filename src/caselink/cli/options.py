"""Options that several commands share. Each overrides the setting of its name."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from caselink.schemas.errors import CaselinkError

if TYPE_CHECKING:
    from pydantic import BaseModel

Options = TypeVar("Options", bound="BaseModel")

_PANEL = "Settings (also CASELINK_* variables and caselink.toml)"

Kafka = Annotated[
    str | None,
    typer.Option(
        "--kafka",
        metavar="HOST:PORT",
        help="Kafka's bootstrap servers. Without them, events go through the data folder.",
        rich_help_panel=_PANEL,
    ),
]
Redis = Annotated[
    str | None,
    typer.Option(
        "--redis",
        metavar="URL",
        help="The Redis that holds the latest scores. Without one, they are kept in the data folder.",
        rich_help_panel=_PANEL,
    ),
]
Data = Annotated[
    Path | None,
    typer.Option(
        "--data",
        metavar="DIR",
        help="The folder for snapshots and the embedded databases: caselink-data unless set.",
        rich_help_panel=_PANEL,
    ),
]
Zone = Annotated[
    str | None,
    typer.Option(
        "--zone",
        metavar="ZONE",
        help="The zone of times that carry no offset, such as Europe/London: UTC unless set.",
        rich_help_panel=_PANEL,
    ),
]


def from_flags(kind: type[Options], given: dict[str, object], blame: str = "") -> Options:
    """Options from flags of the same names, where None wasn't given. `blame` is the flag for a fault across fields."""
    from pydantic import ValidationError

    try:
        return kind.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        flag, *inner = map(str, first["loc"] or [blame])
        cause = first["msg"].removeprefix("Value error, ")
        raise CaselinkError(f"{' '.join(['--' + flag.replace('_', '-'), *inner])}: {cause}.") from None
