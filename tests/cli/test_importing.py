import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from caselink.cli import importing  # noqa: F401 (it hangs its commands on the app)
from caselink.cli.app import app
from caselink.files.events import read_feature_map, read_reports
from caselink.files.importing.profile import load_profile, parse_profile
from caselink.schemas.errors import CaselinkError

EXPORT = "DR_NO,Date Rptd,DATE OCC,TIME OCC,Crm Cd,Mocodes,LAT,LON\n1,1/9/2020,1/8/2020,100,310,1607 1100,34,-118\n"


@pytest.fixture
def caselink(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("export.csv").write_text(EXPORT)
    return lambda command: CliRunner().invoke(app, command, catch_exceptions=False).stdout


def test_import_writes_reports_and_the_profiles_groups(caselink):
    assert "1 rows read: 1 kept" in caselink("import export.csv --profile lapd --out reports.jsonl")
    assert read_reports(Path("reports.jsonl"))[0].behaviours == ["1100", "1607", "crime:310"]
    assert read_feature_map(Path("reports.map.csv")) == load_profile("lapd").feature_map


def test_a_draft_finds_its_code_list_from_its_own_folder_and_is_never_overwritten(caselink):
    Path("codes.csv").write_text("code,description\n1607,Pried\n")
    caselink(draft := "profile draft export.csv --codes codes.csv --out profiles/ours.toml")
    caselink("import export.csv --profile profiles/ours.toml --out reports.jsonl")
    assert read_reports(Path("reports.jsonl"))[0].behaviour_names == {"1607": "Pried"}
    with pytest.raises(CaselinkError, match="may hold your changes"):
        caselink(draft)


def test_the_export_is_never_the_output(caselink):
    Path("export.csv").rename("export.txt")
    with pytest.raises(CaselinkError, match="also an input"):
        caselink("import export.txt --profile lapd --out export.txt")
    assert Path("export.txt").read_text() == EXPORT


def test_a_shown_profile_is_the_built_in_one(caselink):
    assert parse_profile(caselink("profile show nypd"), Path("nypd.toml")) == load_profile("nypd")


def test_the_manuals_profiles_are_valid():
    page = Path(__file__).parents[2] / "docs" / "importing.md"
    examples = re.findall(r"```toml\n(.*?)```", page.read_text("utf-8"), re.S)
    assert [parse_profile(text, page).kind for text in examples] == ["reports", "reports", "bookings"]
