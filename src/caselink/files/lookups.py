"""Two-column tables: feature maps and code lists."""

from pathlib import Path

from caselink.files.tables import ROW, read_table
from caselink.schemas.errors import CaselinkError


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
