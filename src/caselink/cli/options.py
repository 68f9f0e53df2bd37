"""Options that several commands share. Each overrides the setting of its name."""

from pathlib import Path
from typing import Annotated

import typer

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
