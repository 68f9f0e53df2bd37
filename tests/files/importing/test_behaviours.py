import polars as pl
import pytest

from caselink.files.importing import sensitive
from caselink.schemas.errors import CaselinkError

BASE = 'id = "id"\noccurred_from = "date"\n'
CODES = '[[behaviours]]\ncolumn = "mo"\nseparator = " "\ndigits = 4\n'


def export(header, *rows):
    return f"id|date|{header}\n" + "".join(f"{number}|2024-01-31|{row}\n" for number, row in enumerate(rows))


@pytest.fixture
def code_list(tmp_path):
    (path := tmp_path / "codes.csv").write_text("Description;MO code\nPried;1607\nTook;344\nVictim was homeless;1218\n")
    return path


def test_codes_get_their_zeros_back_and_their_names(run, code_list):
    imported = run(export("mo", "1607  344 7777 0344", "344.0", ""), BASE + CODES, codes=code_list)
    assert [each.behaviours for each in imported.events] == [["0344", "1607", "7777"], ["0344"], []]
    assert imported["0"].behaviour_names == {"0344": "Took", "1607": "Pried"}


def test_codes_that_a_spreadsheet_ran_together_are_not_a_behaviour(run):
    imported = run(export("mo", "3441607", "3.44E+11", "#VALUE! 1607"), BASE + CODES)
    assert ([each.behaviours for each in imported.events], imported.summary.lost_fields) == ([[], [], ["1607"]], 3)


def test_a_category_has_one_spelling_and_unknown_is_none(run):
    rows = export("entry", "Café  door", " CAFE\u0301\xa0DOOR.", "Unknown", "(null)")
    imported = run(rows, BASE + '[[behaviours]]\ncolumn = "entry"\nprefix = "entry"')
    assert [each.behaviours for each in imported.events] == [["entry:café door"]] * 2 + [[]] * 2


def test_yes_no_columns(run):
    imported = run(
        export("Gag used|Ransacked", "Y|no", "1.0|TRUE", "|maybe"), BASE + 'yes_no = ["Gag used", "Ransacked"]'
    )
    assert [each.behaviours for each in imported.events] == [["Gag used"], ["Gag used", "Ransacked"], []]
    assert imported.problems("warnings")[0]["value"] == "maybe"


def test_a_sensitive_code_stays_out_until_it_is_named(run, code_list):
    rows = export("mo", "1218 1607")
    assert run(rows, BASE + CODES, codes=code_list)["0"].behaviours == ["1607"]
    assert run(rows, BASE + 'allow = ["1218"]\n' + CODES, codes=code_list)["0"].behaviours == ["1218", "1607"]
    assert "sensitive ones can't be told" in str(run(rows, BASE + CODES).summary)


def test_sensitive_columns_and_values_stay_out_until_they_are_named(run):
    rows = export("VIC_RACE|Victim deaf|Premises", "WHITE|yes|HOMELESS SHELTER")
    profile = 'details = ["VIC_RACE", "Premises"]\nyes_no = ["Victim deaf"]\n[[behaviours]]\ncolumn = "Premises"\n'
    closed = run(rows, BASE + profile)
    assert (closed["0"].behaviours, closed["0"].details) == ([], {})
    assert 'Kept out the column "VIC_RACE"' in str(closed.summary)
    opened = run(rows, BASE + 'allow = ["Premises", "Victim deaf"]\n' + profile)["0"]
    assert (opened.behaviours, opened.details) == (
        ["Victim deaf", "homeless shelter"],
        {"Premises": "HOMELESS SHELTER"},
    )


def test_an_outcome_is_never_a_behaviour(run):
    with pytest.raises(CaselinkError, match='"Arrest" is a case outcome'):
        run(export("Arrest", "true"), BASE + 'yes_no = ["Arrest"]\nallow = ["Arrest"]')


def test_statements_about_a_person_are_told_from_methods_places_and_motives():
    stating = ["Suspect is a white male", "Victim was Muslim", "Victim was gay", "Transgender", "Victim was disabled"]
    stating += ["Suspect speaks Spanish", "Undocumented", "Sleeping rough", "Anti-social act by a homeless man"]
    others = ["Disabled alarm", "Blindfolded", "12 Gay Street", "Bus shelter", "White van", "Catholic church"]
    others += ["Bias: Anti-Jewish", "Victim targeted based on religion", "Racial slurs", "POSS: HEROIN(WHITE)"]
    texts = pl.Series(stating + others)
    assert texts.filter(sensitive.states_trait(texts)).to_list() == stating


def test_headings_are_told_apart():
    private = ["Vict Descent", "SUSP_SEX", "victimEthnicity", "First language", "Mental health flag", "Nationality"]
    outcomes = ["Status Desc", "Last outcome category", "arrest", "Date cleared"]
    headings = [*private, *outcomes, "Oral sex", "Obscene language", "Bias motivation", "Posed as arresting officer"]
    assert list(filter(sensitive.is_sensitive, headings)) == private
    assert list(filter(sensitive.is_outcome, headings)) == outcomes


@pytest.mark.parametrize(
    ("text", "message"), [("1607,Pried\n", "not a code list"), ("code,name\n1,a\n1,b\n", 'row 3: "1" is named "b"')]
)
def test_a_faulty_code_list_is_refused(run, code_list, text, message):
    code_list.write_text(text)
    with pytest.raises(CaselinkError, match=message):
        run(export("mo", "1607"), BASE + CODES, codes=code_list)
