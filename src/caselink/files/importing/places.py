"""Columns of coordinates as places."""

import polars as pl

from caselink.files.importing import cells
from caselink.files.importing.profile import Place
from caselink.files.importing.sheet import Sheet
from caselink.schemas import limits
from caselink.schemas.errors import CaselinkError

# About 10 cm, so that a spreadsheet's rounding of the last digits seldom changes a report.
_DEGREE_DECIMALS = 6
_METRE_DECIMALS = 2
_GRID_MARGIN_DEGREES = 2
_PROVES_POINT = r",\d{3}[,.]|\.(\d{1,2}|\d{4,})$|\d{4}\.|\.\d+[eE]"
_PROVES_COMMA = r"\.\d{3}[,.]|,(\d{1,2}|\d{4,})$|\d{4},"


def axes(place: Place | None) -> tuple[str, str]:
    """The event's fields for a place."""
    return ("x", "y") if place and place.x and place.epsg is None else ("lat", "lon")


def read_places(sheet: Sheet, place: Place | None) -> pl.DataFrame:
    """`first` and `second`, in the order of `axes` and null where unknown; and whether they are a `stand_in`."""
    if place is None:
        unknown = sheet[None].cast(pl.Float64)
        return pl.DataFrame({"first": unknown, "second": unknown}).with_columns(stand_in=False)
    texts = [cells.distinctly(sheet[column], cells.plain) for column in place.pair]
    decimal = None if place.lat else place.decimal or _decimal_mark(sheet, place.pair, texts)
    first, second = (cells.distinctly(text, lambda distinct: numbers(distinct, decimal)) for text in texts)
    for column, text, number, other in zip(place.pair, texts, (first, second), texts[::-1], strict=True):
        sheet.warn(text.is_not_null() & number.is_null(), column, "is not a number")
        sheet.warn(text.is_null() & other.is_not_null(), column, "leaves half a place")
    known = first.is_not_null() & second.is_not_null() & ((first != 0) | (second != 0))
    listed = [(first == point[0]) & (second == point[1]) for point in place.stand_in_points]

    in_metres = axes(place) == ("x", "y")
    far = limits.COORDINATE_METRES
    bounds = (-far, -far, far, far) if in_metres else (-90.0, -180.0, 90.0, 180.0)
    if place.epsg is not None:
        first, second, bounds = _to_degrees(first, second, place.epsg)
    for box, reason in ((bounds, "is off the map"), (place.within, "is outside the profile's `within`")):
        if box:
            inside = first.is_between(box[0], box[2]) & second.is_between(box[1], box[3])
            sheet.warn(known & ~inside, place.pair[0], f'with "{place.pair[1]}" {reason}')
            known &= inside

    for column, values in place.stand_in_when.items():
        wanted = _loosely(pl.Series(values, dtype=pl.String))
        listed.append(cells.distinctly(sheet[column], _loosely).is_in(wanted.implode()))
    decimals = _METRE_DECIMALS if in_metres else _DEGREE_DECIMALS
    return pl.DataFrame({"first": first, "second": second}).select(
        pl.when(known).then(pl.all().round(decimals)),
        stand_in=(pl.any_horizontal(pl.lit(False), *map(pl.lit, listed)) & known).fill_null(False),
    )


def numbers(texts: pl.Series, decimal: str | None = None) -> pl.Series:
    """Finite numbers, or null. With no `decimal` mark they are under a thousand, so either mark is one."""
    texts = texts.str.replace(r"^\((.+)\)$|^(.+)-$", "-$1$2")  # A spreadsheet's other ways with a minus.
    if decimal:
        mark = "," if decimal == "." else r"\."
        grouped = texts.str.contains(rf"^[+-]?\d{{1,3}}([ '{mark}]\d{{3}})+([{decimal}]\d+)?$").fill_null(False)
        texts = texts.str.replace_all(f"[ '{mark}]", "").zip_with(grouped, texts)
        texts = cells.where(texts, ~texts.str.contains(mark))
    values = texts.str.strip_suffix("°").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return cells.where(values, values.is_finite())


def _decimal_mark(sheet: Sheet, columns: tuple[str, str], texts: list[pl.Series]) -> str:
    both = pl.concat([text.alias("") for text in texts])
    points, commas = both.str.contains(_PROVES_POINT).sum(), both.str.contains(_PROVES_COMMA).sum()
    if points == commas:
        for column, text in zip(columns, texts, strict=True):
            sheet.stop(
                text.str.contains(r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"),
                column,
                'could have a decimal mark or a thousands separator. Set decimal = "." or "," under [place]',
            )
    return "," if commas > points else "."


def _loosely(values: pl.Series) -> pl.Series:
    return cells.codes(values).str.to_lowercase().str.replace(r"^0+(\d)", "$1")


def _to_degrees(
    x: pl.Series, y: pl.Series, epsg: int
) -> tuple[pl.Series, pl.Series, tuple[float, float, float, float]]:
    """Latitudes, longitudes, and the box in which the grid is used."""
    import pyproj

    try:
        grid = pyproj.CRS.from_epsg(epsg)
        lon, lat = pyproj.Transformer.from_crs(grid, 4326, always_xy=True).transform(x.to_numpy(), y.to_numpy())
    except pyproj.exceptions.ProjError:
        raise CaselinkError(
            f"The profile's epsg, {epsg}, is not a known grid. Your GIS shows a layer's code."
        ) from None
    west, south, east, north = grid.area_of_use.bounds if grid.area_of_use else (-180, -90, 180, 90)
    if west > east:  # The grid crosses the date line.
        west, east = -180, 180
    margin = _GRID_MARGIN_DEGREES
    box = (max(south - margin, -90), max(west - margin, -180), min(north + margin, 90), min(east + margin, 180))
    return pl.Series(lat), pl.Series(lon), box
