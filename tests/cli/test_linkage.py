import csv
import json
import sys

import pytest

from caselink.cli.main import main
from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.model import LinkageModel
from caselink.files.events import read_reports


def caselink(line):
    """The error message, or 0."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
        patch.setattr(sys, "argv", ["caselink", *line.split()])
        main()
    return ended.value.code


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("linkage")
    assert caselink(f"simulate reports --count 700 --out {folder}/all.jsonl") == 0
    lines = (folder / "all.jsonl").read_text().splitlines(keepends=True)
    (folder / "history.jsonl").write_text("".join(lines[:600]))
    (folder / "new.jsonl").write_text("".join(lines[600:]))
    (folder / "map.csv").write_text("behaviour,group\nb000,first\nb001,first\n")
    assert caselink(f"train linkage {folder}/history.jsonl --model {folder}/model --map {folder}/map.csv") == 0
    return folder


@pytest.fixture
def folder(trained, monkeypatch):
    monkeypatch.chdir(trained)
    return trained


def test_link_writes_what_the_linker_finds(folder):
    assert caselink("link new.jsonl --model model --history history.jsonl --top 100 --out links.jsonl") == 0
    linker = Linker(LinkageModel.load("model"))
    expected = linker.link(read_reports(folder / "all.jsonl"), 100).lines()[600:]
    assert (folder / "links.jsonl").read_bytes().splitlines() == expected
    assert linker.model.vocabulary.group("b001") == "first"


def test_link_explains_in_json_and_in_a_spreadsheet(folder):
    assert caselink("link new.jsonl --model model --history history.jsonl --top 2 --explain --out why.jsonl") == 0
    assert all(
        json.loads(line)["candidates"][1]["explanation"] for line in (folder / "why.jsonl").read_text().splitlines()
    )
    assert caselink("link new.jsonl --model model --history history.jsonl --top 2 --out why.csv") == 0
    assert len(list(csv.DictReader((folder / "why.csv").read_text().splitlines()))) == 200


def test_corrections_and_erasures_in_the_new_file_apply(folder):
    first, second, third = (folder / "new.jsonl").read_text().splitlines()[:3]
    erasure = json.dumps({"report_id": json.loads(second)["report_id"], "deleted": True})
    (folder / "messy.jsonl").write_text("\n".join([first, second, third, erasure, first, second]))
    assert caselink("link messy.jsonl --model model --out messy-links.jsonl") == 0
    findings = [json.loads(line) for line in (folder / "messy-links.jsonl").read_text().splitlines()]
    assert [(one["report_id"], len(one["candidates"])) for one in findings] == [("R0000600", 0), ("R0000602", 1)]


def test_erasing_history_does_not_hide_the_new_reports_from_the_count(folder, capsys):
    erasures = [json.dumps({"report_id": f"R000000{number}", "deleted": True}) for number in range(3)]
    (folder / "few.jsonl").write_text("\n".join([(folder / "new.jsonl").read_text().splitlines()[0], *erasures]))
    assert caselink("link few.jsonl --model model --history history.jsonl --out few-links.jsonl") == 0
    assert "from 1 new reports and 600 earlier ones" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train linkage history.jsonl --model m --alert-precision 2", "--alert-precision: Input should be less than 1"),
        ("train linkage history.jsonl --model m --network depth=3", "--network depth: Input should be 1, 2 or 4"),
        ("train linkage history.jsonl --model m --network fusion=concatenation", "no index can hold it"),
        ("train linkage missing.jsonl --model m", "missing.jsonl: No such file"),
        ("subscribe alerts --data typo", "typo holds no events"),
        ("lookup report R1 --data typo", "typo holds no scores"),
        ("link new.jsonl --model m --out o.jsonl", "m holds no model"),
        ("link new.jsonl --model model --out new.jsonl", "is also an input"),
        (
            "link metres.jsonl --model model --out o.jsonl",
            "metres.jsonl: x: this model and case base hold places as lat",
        ),
    ],
)
def test_mistakes_get_one_clear_message(folder, line, message):
    (folder / "metres.jsonl").write_text(
        '{"report_id": 1, "occurred_from": "2024-01-01", "x": 1, "y": 2, "behaviours": []}'
    )
    assert message in caselink(line)
    assert not (folder / "o.jsonl").exists()
