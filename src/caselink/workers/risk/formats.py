"""The risk worker's own topics, and the version that each of their records carries."""

from typing import Any

import orjson

from caselink.schemas.errors import CaselinkError
from caselink.workers.topics import Topic

FORMAT_VERSION = 1

CHANGES = Topic("caselink.risk-changes", "queue", shared=True)
HISTORIES = Topic("caselink.risk-histories", "compacted", shared=True)


def pack(fields: dict[str, Any]) -> bytes:
    """One record's value."""
    return orjson.dumps({"format": FORMAT_VERSION, **fields})


def unpack(value: bytes, topic: Topic) -> dict[str, Any]:
    """The fields that were packed."""
    try:
        fields: dict[str, Any] = orjson.loads(value)
        newer = fields["format"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        raise CaselinkError(
            f"{topic.name} holds a record that caselink did not write. Only workers may write there."
        ) from None
    if newer:
        raise CaselinkError(f"{topic.name} holds a record in format {fields['format']}. Upgrade caselink to read it.")
    return fields
