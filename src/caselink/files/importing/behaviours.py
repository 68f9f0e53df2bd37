"""Columns of codes, categories and yes/no answers as behaviours."""

import re
from collections.abc import Sequence

import polars as pl

from caselink.files.grids import LIST_SEPARATOR
from caselink.files.importing import cells, sensitive
from caselink.files.importing.profile import Behaviours, ReportProfile
from caselink.files.importing.sheet import Sheet
from caselink.files.lookups import read_code_list
from caselink.files.tables import header_key
from caselink.schemas import limits

YES = ("yes", "y", "true", "t", "1", "-1", "x", "✓", "✔", "checked")
NO = ("no", "n", "false", "f", "0", "u", "unchecked")
_ENTRY = pl.Schema({"behaviour": pl.String, "name": pl.String, "kept": pl.Boolean})


def read_behaviours(sheet: Sheet, profile: ReportProfile) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Which `row` has which `entry`; and each entry's `behaviour`, its `name` and whether it is `kept`.

    Entries are numbered in the order of their behaviours, a named one before an unnamed one.
    """
    found = [
        _coded(sheet, block, profile.allow) for block in profile.behaviours if admits(sheet, block.column, profile)
    ]
    found += [_answered(sheet, column) for column in profile.yes_no if admits(sheet, column, profile)]
    uses, entries, count = [pl.DataFrame(schema={"row": pl.Int64, "entry": pl.UInt32})], [_ENTRY.to_frame()], 0
    for rows, vocabulary in found:
        uses.append(rows.with_columns(pl.col("entry") + count))
        entries.append(vocabulary)
        count += vocabulary.height
    ordered = pl.concat(entries).with_row_index("was").sort("behaviour", "name", nulls_last=True)
    renumbered = pl.concat(uses).with_columns(entry=pl.lit(ordered["was"].arg_sort()).gather(pl.col("entry")))
    return renumbered, ordered.drop("was")


def is_allowed(column: str, allow: Sequence[str]) -> bool:
    """Whether the profile lets a whole column in, or it holds motives."""
    return header_key(column) in map(header_key, allow) or sensitive.is_motive(column)


def admits(sheet: Sheet, column: str, profile: ReportProfile) -> bool:
    """Whether a column may be read. The summary names one that is kept out."""
    if is_allowed(column, profile.allow) or not sensitive.is_sensitive(column):
        return True
    sheet.notes.append(f'Kept out the column "{column}" as sensitive. A profile\'s `allow` can let it in.')
    return False


def items(sheet: Sheet, column: str, separator: str | None) -> pl.DataFrame:
    """A `row` and an `item` for each thing listed in a column's cells."""
    text = pl.col("item")
    if separator:
        text = text.str.replace_all(r"\s+" if separator == " " else re.escape(separator), LIST_SEPARATOR)
    listed = pl.DataFrame({"row": sheet.rows, "item": sheet[column]}).drop_nulls()
    return listed.with_columns(text.str.split(LIST_SEPARATOR)).explode("item", empty_as_null=False)


def answers(texts: pl.Series) -> pl.Series:
    """Yes/no cells in lower case."""
    return cells.codes(texts).str.to_lowercase().str.strip_suffix(".")


def _answered(sheet: Sheet, column: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    given = cells.distinctly(sheet[column], answers)
    sheet.warn(~given.is_in(YES + NO), column, "is neither yes nor no")
    rows = sheet.rows.filter(given.is_in(YES)).to_frame("row").with_columns(entry=pl.lit(0, pl.UInt32))
    return rows, pl.DataFrame([(column, None, True)], schema=_ENTRY, orient="row")


def _coded(sheet: Sheet, block: Behaviours, allow: Sequence[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    used = items(sheet, block.column, block.separator).with_columns(name=pl.lit(None, pl.String))
    if block.names:
        names = [cells.distinctly(sheet[column], cells.prose) for column in block.names]
        joined = pl.concat_str(*map(pl.lit, names), separator=": ", ignore_nulls=True).replace("", None)
        used = used.drop("name").join(sheet.rows.to_frame("row").with_columns(name=joined), on="row")
    entries = used.select("item", "name").unique().with_row_index("entry")
    used = used.join(entries, on=["item", "name"], nulls_equal=True).select("row", "entry")

    code, name = _spell(entries["item"], block), entries["name"]
    if block.codes:
        listed = read_code_list(block.codes)
        known = dict(zip(_match(pl.Series(list(listed)), block), listed.values(), strict=True))
        name = cells.prose(cells.per_value(_match(code, block), known.get, pl.String)).fill_null(name)
        if unlisted := code.filter(name.is_null()).drop_nulls().n_unique():
            sheet.notes.append(f'{unlisted:,} of the codes in "{block.column}" are not in {block.codes.name}.')
    elif block.separator and not block.sensitive and code.str.contains(r"^\d+$").any():
        sheet.notes.append(
            f'The codes in "{block.column}" have no names, so sensitive ones can\'t be told and kept out.'
        )
    behaviour = pl.select(pl.lit(f"{block.prefix}:" if block.prefix else "") + code).to_series()

    def among(values: Sequence[str]) -> pl.Series:
        return _match(code, block).is_in(_match(pl.Series(values, dtype=pl.String), block).implode())

    def rows_with(chosen: pl.Series) -> pl.Series:
        return used.filter(pl.col("entry").is_in(entries["entry"].filter(chosen).implode()))["row"]

    damaged = cells.is_mangled(cells.codes(entries["item"])) | (behaviour.str.len_chars() > limits.TEXT_LENGTH)
    if block.digits:
        damaged |= code.str.contains(r"\d[ ,;|]+\d") | (
            code.str.contains(r"^\d+$") & (code.str.len_chars() > block.digits + 2)
        )
    sheet.warn(sheet.rows.is_in(rows_with(damaged).implode()), block.column, "holds something that is not a code")
    sound = (code.is_not_null() & ~damaged).fill_null(False)
    private = among(block.sensitive)
    if not is_allowed(block.column, allow):
        private |= sensitive.states_trait(code) | sensitive.states_trait(name)
    own = [value.removeprefix(f"{block.prefix}:") if block.prefix else value for value in allow]
    private &= ~among([value for value, whole in zip(own, allow, strict=True) if not block.prefix or value != whole])
    sheet.withheld += len(rows_with(private & sound))

    kept = (sound & ~private & ~among(block.ignore)).fill_null(False)
    vocabulary = pl.DataFrame({"behaviour": behaviour, "name": name.str.head(limits.TEXT_LENGTH), "kept": kept})
    return used.filter(pl.col("entry").is_in(entries["entry"].filter(sound).implode())), vocabulary


def _spell(values: pl.Series, block: Behaviours) -> pl.Series:
    """One spelling for each code or category, whatever its letter case."""
    code = cells.codes(values, block.digits).str.strip_chars_end(". " if block.separator is None else ".,; ")
    code = cells.where(code, code != "")
    return code.str.to_uppercase() if block.digits else code.str.to_lowercase()


def _match(values: pl.Series, block: Behaviours) -> pl.Series:
    """A code list may have lost its zeros too."""
    return _spell(values, block).str.replace(r"^0+(\d)", "$1")
