import pytest

from caselink.files.importing.drafting import draft_profile
from caselink.files.importing.profile import built_in_text
from caselink.schemas.errors import CaselinkError

HEADER = "Crime Ref;Date Reported;Date From;Time From;Date To;Offence Type;MO Codes;Ransacked;Victim Ethnicity;"
HEADER += "Victim Homeless;Arrested;Narrative;Street;Latitude;Longitude;Suspect ID\n"
ROWS = "A1;14/02/2024;01/02/2024;22:30;02/02/2024;Burglary;344 1218 1607;Y;Asian;Y;Y;Secret;High St;51,5;-0,1;S9\n"
ROWS += "A2;15/02/2024;03/02/2024;09:00;;Theft;1607;N;White;N;N;Secret;Mill Rd;51,6;-0,2;\n"


@pytest.fixture
def drafted(tmp_path):
    def draft(text, **options):
        (path := tmp_path / "export.csv").write_text(text, encoding="utf-8")
        return path, draft_profile(path, **options)

    return draft


def test_a_draft_imports_and_leaves_out_traits_outcomes_and_free_text(drafted, run):
    report = run(*drafted("Crimes, February\n\n" + HEADER + ROWS, zone="Europe/Paris"))["A1"]
    assert report.model_dump(mode="json", exclude_defaults=True, exclude={"incident_id"}) == {
        "report_id": "A1",
        "occurred_from": "2024-02-01T22:30:00+01:00",
        "occurred_to": "2024-02-02T23:59:59+01:00",
        "reported_at": "2024-02-14T00:00:00+01:00",
        "lat": 51.5,
        "lon": -0.1,
        "behaviours": ["0344", "1607", "Ransacked", "offence type:burglary"],
        "offenders": ["S9"],
        "details": {"Offence Type": "Burglary", "Street": "High St"},
    }


def test_a_draft_doesnt_guess_the_order_of_dates(drafted, run):
    path, profile = drafted("id,date\n1,01/02/2024\n")
    assert "# date_order" in profile
    with pytest.raises(CaselinkError, match="day-first or month-first"):
        run(path, profile)


def test_a_draft_asks_for_what_it_cant_find(drafted, run):
    with pytest.raises(CaselinkError, match="occurred_from: is missing"):
        run(*drafted('"a ""b""\\\nc",d\n1,2\n'))


def test_a_known_header_gets_the_built_in_profile(drafted):
    assert drafted("crime_id,month,longitude,latitude,crime_type\n")[1] == built_in_text("police-uk")


def test_a_table_of_charges_gets_a_bookings_profile(drafted, run):
    rows = "Person ID,Booking No,Booking Date,Age,Charge Level,Charge Type,Race\np,b,2024-01-31,30,Felony,theft,White\n"
    (booking,) = run(*drafted(rows)).events
    assert (booking.booking_id, booking.age, booking.charges[0].level, booking.race) == ("b", 30, 1, None)
