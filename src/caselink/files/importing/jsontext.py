"""JSON written a column at a time, with null fields left out."""

import orjson
import polars as pl

_SPECIAL = ['"', "\\", *map(chr, range(ord(" ")))]
_ESCAPED = [orjson.dumps(character).decode()[1:-1] for character in _SPECIAL]


def string(text: pl.Expr) -> pl.Expr:
    """Text as a JSON string. Null stays null."""
    return between('"', text.str.replace_many(_SPECIAL, _ESCAPED), '"')


def between(opening: str, text: pl.Expr, closing: str) -> pl.Expr:
    """Text that needs no escaping, in quotes or brackets. Null stays null."""
    return pl.concat_str(pl.lit(opening), text, pl.lit(closing))


def record(fields: dict[str, pl.Expr]) -> pl.Expr:
    """An object from values that are JSON already; null if they all are."""
    members = [between(orjson.dumps(name).decode() + ":", value, "") for name, value in fields.items()]
    return between("{", pl.concat_str(members, separator=",", ignore_nulls=True).replace("", None), "}")
