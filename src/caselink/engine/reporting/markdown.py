"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from caselink.engine.reporting.cells import spell

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")  # An underscore inside a word is no markup.


def plain(text: str) -> str:
    """The text on one line, with nothing in it read as markup."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def markdown_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table, with no final newline."""
    lines = ["| " + " | ".join(plain(spell(cell)) for cell in row) + " |" for row in [headers, *rows]]
    return "\n".join([lines[0], "|" + "---|" * len(headers), *lines[1:]])
