"""Two-column tables: feature maps and code lists."""

import re
from pathlib import Path

from caselink.files.tables import ROW, header_key, quoted, read_table
from caselink.schemas.errors import CaselinkError

# Headings, the likeliest first.
_NAMES = ("desc", "meaning|label", "name|text|title")
_CODES = ("codes?$|cd$", "id$|^mo$|^iucr$|behaviou?r|number")


def read_groups(path: Path) -> dict[str, str]:
    """A feature map: each behaviour's group."""
    table = read_table(path, ("behaviour", "behavior", "group"))
    column = "behavior" if "behavior" in table.cells.columns else "behaviour"
    table.require((column, "group"), "A feature map's header is `behaviour,group`.")
    table.require_sound()
    groups: dict[str, str] = {}
    for row, behaviour, group in table.cells.select(ROW, column, "group").iter_rows():
        if behaviour is None or group is None:
            empty = "behaviour" if behaviour is None else "group"
            raise CaselinkError(f'{path}, row {row}: "{empty}" is empty. Fill it in, or remove the row.')
        if groups.setdefault(behaviour, group) != group:
            raise CaselinkError(
                f'{path}, row {row}: "{behaviour}" is put in "{group}", but an earlier row puts it in'
                f' "{groups[behaviour]}". A behaviour has one group.'
            )
    if not groups:
        raise CaselinkError(f"{path} has a header and no rows. List each behaviour with its group.")
    return groups


def read_code_list(path: Path) -> dict[str, str]:
    """Each code's name, from a table with a column of codes and one of descriptions."""
    table = read_table(path)
    headings = [heading for heading in table.header if heading in table.cells.schema]
    name = next((h for pattern in _NAMES for h in headings if re.search(pattern, header_key(h))), None)
    code = next((h for pattern in _CODES for h in headings if re.search(pattern, header_key(h)) and h != name), None)
    if code is None or name is None:
        raise CaselinkError(
            f'{path} is not a code list: it needs a "code" and a "description" column, and has {quoted(headings)}.'
        )
    table.require_sound()
    names: dict[str, str] = {}
    for row, key, text in table.cells.select(ROW, code, name).drop_nulls().iter_rows():
        if names.setdefault(key, text) != text:
            raise CaselinkError(f'{path}, row {row}: "{key}" is named "{text}", but "{names[key]}" in an earlier row.')
    if not names:
        raise CaselinkError(f"{path} names no codes. List each code with its description.")
    return names
