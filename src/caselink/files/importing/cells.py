"""Cells as they were before a spreadsheet touched them."""

import hashlib
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import polars as pl

_MISSING = ("", "n/a", "na", "#n/a", "<na>", "nan", "nat", "null", "(null)", "none", "nil", "-", "--", "?", "\\n")
_UNKNOWN = ("unknown", "unk", "not known", "not recorded", "not stated", "not applicable", "unidentified", "tbc")
_EXPONENT = r"^\d([.,]\d+)?[eE]\+\d{1,2}$|^\d[.,]\d+[eE]\d{1,2}$"
SPREADSHEET_ERROR = r"(?i)^#(div/0!|value!|ref!|name\?|num!|null!|#+)$"


def per_value(values: pl.Series, read: Callable[[Any], Any], kind: Any) -> pl.Series:
    """`read` of every value, called once for each distinct one. Null stays null."""
    distinct = values.drop_nulls().unique()
    return values.replace_strict(
        distinct, pl.Series([read(value) for value in distinct], dtype=kind), default=None, return_dtype=kind
    ).cast(kind)


def distinctly(values: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`change` of a column, worked out on its distinct values alone."""
    distinct = values.drop_nulls().unique()
    changed = change(distinct)
    return values.replace_strict(distinct, changed, default=None, return_dtype=changed.dtype).cast(changed.dtype)


def where(values: pl.Series, keep: pl.Series) -> pl.Series:
    """The values, null wherever `keep` is not true."""
    return pl.select(pl.when(keep).then(values)).to_series().alias(values.name)


def prose(cells: pl.Series) -> pl.Series:
    """Text for people, with one spelling of each accent, dash and quotation mark, and one space between words."""
    return _tidy(cells.str.normalize("NFC").str.replace(r"^(\d+)\.0$", "$1"), _MISSING)


def plain(cells: pl.Series) -> pl.Series:
    """Text for matching, with ordinary letters and digits. The ways of writing "unknown" are null too."""
    return _tidy(cells.str.normalize("NFKC").str.replace(r'^="(.*)"$', "$1"), _MISSING + _UNKNOWN)


def _tidy(text: pl.Series, nothing: tuple[str, ...]) -> pl.Series:
    text = text.str.replace_all(r"[\s\p{Cc}]+", " ").str.strip_chars()
    text = text.str.replace_many(list("−–—‐‘’“”"), list("----''\"\""))
    return where(text, ~text.str.to_lowercase().is_in(nothing))


def codes(cells: pl.Series, digits: int | None = None) -> pl.Series:
    """Ids or codes that may have been saved as numbers: 344.0 with four digits is 0344."""
    text = plain(cells).str.replace(r"^(\d+)[.,]00?$", "$1")
    if (grouped := text.str.contains(r"^[1-9]\d{0,2}(,\d{3})+$").fill_null(False)).any():
        text = text.str.replace_all(",", "", literal=True).zip_with(grouped, text)
    if (exponents := where(text, text.str.contains(_EXPONENT))).count():
        text = per_value(exponents, _expand, pl.String).fill_null(text)
    if digits:
        text = text.str.zfill(digits).zip_with(text.str.contains(r"^\d+$").fill_null(False), text)
    return text


def _expand(text: str) -> str:
    number = Decimal(text.replace(",", "."))
    whole = number == number.to_integral_value() and number.adjusted() < len(number.as_tuple().digits)
    return f"{number:.0f}" if whole else text


def is_mangled(values: pl.Series) -> pl.Series:
    """Whether a spreadsheet has destroyed each of these `codes`: 2.00815E+08 could be any of a thousand ids."""
    return values.str.contains(f"{_EXPONENT}|{SPREADSHEET_ERROR}").fill_null(False)


def digests(texts: pl.Series) -> pl.Series:
    """A short name for each text, the same on every machine and in every version."""
    return per_value(texts, lambda text: hashlib.sha256(text.encode()).hexdigest()[:20], pl.String)
