"""JSON written a column at a time, with null fields left out."""

import orjson
import polars as pl


def string(text: pl.Expr) -> pl.Expr:
    """Text as a JSON string. Null stays null."""
    encoded = pl.struct(v=text).struct.json_encode().str.strip_prefix('{"v":').str.strip_suffix("}")
    return pl.when(text.is_not_null()).then(encoded)


def safe_string(text: pl.Expr) -> pl.Expr:
    """As `string`, for text of our own making, in which nothing needs escaping."""
    return '"' + text + '"'


def record(fields: dict[str, pl.Expr]) -> pl.Expr:
    """An object from values that are JSON already; null if they all are."""
    members = [pl.lit(orjson.dumps(name).decode() + ":") + value for name, value in fields.items()]
    joined = pl.concat_str(members, separator=",", ignore_nulls=True)
    return pl.when(joined != "").then("{" + joined + "}")
