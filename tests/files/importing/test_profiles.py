"""The built-in profiles, on invented rows under each agency's own header."""

import pytest

from caselink.engine.linkage.vocabulary import Vocabulary
from caselink.files.importing.profile import load_profile
from caselink.schemas.errors import CaselinkError

LAPD = "DR_NO,Date Rptd,DATE OCC,TIME OCC,Crm Cd,Crm Cd Desc,Mocodes,Vict Descent,Premis Cd,Status,LAT,LON\n"
LAPD_ROW = "012345678,01/09/2020 00:00,01/08/2020 12:00:00 AM,0100,310,BURGLARY,{},B,517,AA,34.01,-118.29\n"


def test_lapd_gives_the_same_report_after_excel(run):
    original = run(LAPD + LAPD_ROW.format("0344"), "lapd")
    resaved = run(LAPD + "12345678,1/9/2020 0:00,43838,100,310,BURGLARY,344,B,517,AA,34.01,-118.29\n", "lapd")
    assert original.content == resaved.content
    report = original["012345678"]
    assert (report.occurred_from.isoformat(), report.behaviours) == ("2020-01-08T01:00:00-08:00", ["0344", "crime:310"])
    assert report.details == {"Offence": "BURGLARY"}


def test_lapd_keeps_out_traits_with_no_code_list_but_keeps_hate_motives(run):
    rows = LAPD + LAPD_ROW.format("1218 2004 1222 1239 1268 1208 0369 1514 2053")
    assert run(rows, "lapd").events[0].behaviours == ["1514", "2053", "crime:310"]
    opened = run(rows, 'extends = "lapd"\nallow = ["2004", "premises:517"]')
    assert opened.events[0].behaviours == ["1514", "2004", "2053", "crime:310", "premises:517"]


def test_nypd_sex_offences_are_not_placed_at_the_station(run):
    header = (
        "\ufeffCMPLNT_NUM,CMPLNT_FR_DT,CMPLNT_FR_TM,CMPLNT_TO_DT,CMPLNT_TO_TM,RPT_DT,KY_CD,PD_CD,Latitude,Longitude\n"
    )
    rows = "1,2/2/2020,9:00:00,(null),(null),2/6/2020,233,175,40.8,-73.8\n"
    rows += "2,2/2/2020,22:30:00,2/3/2020,7:45:00,2/6/2020,341,321,40.8,-73.8\n"
    imported = run(header + rows, "nypd")
    assert (imported["1"].lat, imported["1"].details) == (None, {"Stand-in place": "40.8, -73.8"})
    assert (imported["2"].lat, imported["2"].occurred_to.isoformat()) == (40.8, "2020-02-03T07:45:00-05:00")


def test_chicago_groups_a_cases_victims_and_ignores_arrests(run):
    header = "id,case_number,date,iucr,primary_type,arrest,domestic,latitude,longitude\n"
    rows = "1.0,JA1,7/19/2017 13:45,110,HOMICIDE,True,False,41.7,-87.6\n2.0,JA1,7/19/2017 15:00,031a,ROBBERY,,True,,\n"
    assert [(each.report_id, each.incident_id, each.behaviours) for each in run(header + rows, "chicago").events] == [
        ("1", "JA1", ["crime:homicide", "iucr:0110"]),
        ("2", "JA1", ["Domestic", "crime:robbery", "iucr:031A"]),
    ]


def test_police_uk_rows_on_one_map_point_are_separate_crimes_of_a_month(run):
    rows = "Crime ID,Month,Longitude,Latitude,Crime type\n" + ",2018-07,-1.8,53.9,Anti-social behaviour\n" * 2
    assert [
        (each.occurred_to.isoformat(), each.incident_id, each.behaviours) for each in run(rows, "police-uk").events
    ] == [("2018-07-31T23:59:59+01:00", None, ["crime:anti-social behaviour"])] * 2


@pytest.mark.parametrize(
    ("profile", "message"),
    [
        ("nypd", 'has no column "CMPLNT_NUM".*Its columns are: "DR_NO"'),
        ('id = "DR_NO"\nocurred_from = "x"', "occurred_from: is missing; ocurred_from: is not a key"),
        ('extends = "lapd"\nzone = "LA"', '"LA" is not a time zone'),
        ('extends = "lapd"\nencoding = "ansi-ish"', "is not an encoding"),
        ('extends = "lapd"\nplace = { lat = "LAT" }', "place: give lat and lon, or x and y"),
        ('extends = "lapd"\ngroups = { a = ["1"], b = ["1"] }', "a behaviour has one group"),
        ('extends = "paris"', "not a built-in profile"),
        ('extends = "lapd"\nid = “DR_NO”', "not valid TOML.*line 2"),
    ],
)
def test_a_faulty_profile_is_refused_with_the_cause(run, profile, message):
    with pytest.raises(CaselinkError, match=message):
        run(LAPD + LAPD_ROW.format(""), profile)


def test_a_profile_from_notepad_is_read(run):
    assert run(LAPD + LAPD_ROW.format(""), '\ufeffextends = "LAPD"\r\ndate_order = "Month-First"\r\n').summary.kept == 1


def test_lapds_groups_make_one_fact_count_once(run):
    facts = ["1100 1407 0430", "0553 0913 0602", "0910 2048 2050", "1402 1414 1420"]
    rows = "".join(LAPD_ROW.format(codes).replace("012345678", str(number)) for number, codes in enumerate(facts))
    vocabulary = Vocabulary.fit(run(LAPD + rows, "lapd").events, load_profile("lapd").feature_map)
    assert sorted(vocabulary.terms.groups) == [
        "On public transport",
        "Police paperwork",
        "Shots fired",
        "Suspect known to the victim",
        "crime:310",
    ]
