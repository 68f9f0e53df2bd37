import csv
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from caselink.cli import risk, risk_reports  # noqa: F401 (they hang their commands on the app)
from caselink.cli.app import app
from caselink.engine.risk.options import ARCHITECTURES
from caselink.files.events import read_bookings
from caselink.schemas.errors import CaselinkError
from caselink.schemas.predictions import Prediction


def caselink(command):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("risk"))
        caselink("simulate bookings --people 500 --out bookings.jsonl")
        caselink("train risk bookings.jsonl --model model --horizon-days 365 --quick")
        yield


def predicted(arguments):
    caselink(f"predict {arguments} --model model --out out.jsonl")
    return Path("out.jsonl").read_bytes().splitlines()


def test_predict_writes_a_line_for_each_adult_and_counts_the_rest():
    said = caselink("predict bookings.jsonl --model model --as-of 2026-01-01 --out out.jsonl")
    lines = [Prediction.model_validate_json(line) for line in Path("out.jsonl").read_bytes().splitlines()]
    assert 450 < len(lines) < 500 and f"for {len(lines)} people" in said and "of unknown age" in said
    assert {(line.as_of.isoformat(), line.horizon_days) for line in lines} == {("2026-01-01T23:59:59+00:00", 365)}


def test_a_csv_of_charges_gives_what_json_lines_do():
    with Path("charges.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["person_id", "booking_id", "booked_at", "age", "level", "category"])
        for b in read_bookings(Path("bookings.jsonl")):
            writer.writerows([b.person_id, b.booking_id, b.booked_at, b.age, c.level, c.category] for c in b.charges)
    assert predicted("charges.csv") == predicted("bookings.jsonl")


def test_an_expunged_booking_leaves_no_trace():
    clean = Path("bookings.jsonl").read_text()
    extra = json.loads(clean.splitlines()[100]) | {"booking_id": "expunged"}
    erasure = {"person_id": extra["person_id"], "booking_id": "expunged", "deleted": True}
    Path("extra.jsonl").write_text(f"{json.dumps(extra)}\n{clean}")
    Path("expunged.jsonl").write_text(f"{json.dumps(extra)}\n{clean}{json.dumps(erasure)}\n")
    assert predicted("expunged.jsonl") == predicted("bookings.jsonl") != predicted("extra.jsonl")


def test_predictions_go_to_a_spreadsheet_by_its_ending():
    first = json.loads(predicted("bookings.jsonl")[0])
    caselink("predict bookings.jsonl --model model --out out.csv")
    row = next(csv.DictReader(Path("out.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert float(row["probability_level_2"]) == first["probability"]["level_2"]
    assert row["reasons"].startswith(first["reasons"][0]["text"])
    caselink("predict bookings.jsonl --model model --out out.xlsx")
    assert Path("out.xlsx").read_bytes().startswith(b"PK")


def test_reports_go_into_the_models_folder():
    assert "| logistic | 0." in caselink("evaluate risk bookings.jsonl --model model --compare logistic")
    assert "| Group A |" in caselink("audit risk bookings.jsonl --model model")
    version = json.loads(Path("model/manifest.json").read_bytes())["model_version"]
    for name in ("evaluation", "audit"):
        assert json.loads(Path(f"model/{name}.json").read_bytes())["model_version"] == version
        assert "<img" in Path(f"model/{name}.html").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train risk bookings.jsonl --model new --architecture gpt", "--architecture: .*'quantum'"),
        ("train risk bookings.jsonl --model new --horizon-days 0", "--horizon-days: .* 7"),
        ("train risk bookings.jsonl --model new --horizon-days 3000", "Give a longer history"),
        ("predict bookings.jsonl --model model --out o --as-of 15/12/2016", "--as-of 15/12/2016 is not a real"),
        ("predict bookings.jsonl --model model --out o --as-of 2024-01-01T10:00", "Give a date alone"),
        ("predict bookings.jsonl --model nowhere --out o", "holds no model"),
        ("predict bookings.jsonl --model model --out bookings.jsonl", "also an input"),
        ("evaluate risk bookings.jsonl --compare trees,forest", '"forest" is not'),
        ("audit risk bookings.jsonl --model model --seed 0", "--seed is fixed by the model"),
        ("audit risk bookings.jsonl --model model --out model/manifest.html", "also an input"),
    ],
)
def test_mistakes_get_a_message_and_write_nothing(command, message):
    with pytest.raises(CaselinkError, match=message):
        caselink(command)
    assert not Path("new").exists() and not Path("o").exists()


def test_help_names_every_architecture():
    assert risk.ARCHITECTURE_NAMES.replace(" or ", ", ").split(", ") == list(ARCHITECTURES)
