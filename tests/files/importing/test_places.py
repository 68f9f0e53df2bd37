import pytest

from caselink.schemas.errors import CaselinkError

BASE = 'id = "id"\noccurred_from = "date"\n[place]\n'
DEGREES, GRID = BASE + 'lat = "a"\nlon = "b"\n', BASE + 'x = "a"\ny = "b"\n'


def export(*pairs):
    return "id|date|a|b\n" + "".join(f"{number}|2024-01-31 10:00|{pair}\n" for number, pair in enumerate(pairs))


def test_degrees_in_any_spelling(run):
    pairs = ["34.125|-118.25", "34,125|−118,25", "3.4125E+01|(118.25)", "34.125°|118.25-", "34.12500001|-118.25"]
    assert [(each.lat, each.lon) for each in run(export(*pairs), DEGREES).events] == [(34.125, -118.25)] * len(pairs)


def test_a_bad_place_costs_the_place_alone(run):
    pairs = ["0|0", "|", "34|", "#REF!|1", "inf|1", "95|1", "34|118"]
    imported = run(export(*pairs), DEGREES + "within = [30, -120, 40, -110]")
    assert [each.place_kind for each in imported.events] == [None] * len(pairs)
    assert [each["row"] for each in imported.problems("warnings")] == list("45678")


def test_a_grid_goes_by_its_epsg_code(run):
    # The false origin of New York's Long Island grid is 984,250 US feet east of 40°10′N 74°W.
    imported = run(export("984,250|0.0", "0|0", "90,000,000|1"), GRID + "epsg = 2263")
    assert [(each.lat, each.lon) for each in imported.events] == [(40.166667, -74.0), (None, None), (None, None)]
    assert imported.summary.lost_fields == 1
    with pytest.raises(CaselinkError, match="epsg, 12, is not a known grid"):
        run(export("1|2"), GRID + "epsg = 12")


@pytest.mark.parametrize("pair", ["1,020,316.5|239,179", "1.020.316,5|239.179", "1 020 316,5|239 179"])
def test_the_columns_own_cells_settle_the_decimal_mark(run, pair):
    assert [(each.x, each.y) for each in run(export(pair), GRID).events] == [(1_020_316.5, 239_179)]


def test_a_mark_that_could_be_either_stops_until_the_profile_says(run):
    with pytest.raises(CaselinkError, match="decimal mark or a thousands separator"):
        run(export("992,500|168,250"), GRID)
    assert run(export("992,500|168,250"), GRID + 'decimal = ","')["0"].x == 992.5


def test_a_stand_in_point_is_no_place_but_is_still_shown(run):
    imported = run(export("34.5|-118.5", "34.5|-118.6"), DEGREES + "stand_in_points = [[34.5, -118.5]]")
    assert [(each.lat, each.details) for each in imported.events] == [
        (None, {"Stand-in place": "34.5, -118.5"}),
        (34.5, {}),
    ]
