import csv
import json

import pytest
from typer.testing import CliRunner

from caselink.cli import linkage_reports
from caselink.engine.linkage.evaluation.replay import without_offenders
from caselink.engine.linkage.simulation import simulate_reports
from caselink.engine.linkage.training import train_linkage
from caselink.files.writing import write_lines
from caselink.schemas.errors import CaselinkError
from caselink.schemas.series import Series


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    reports = list(simulate_reports(600, seed=1, behaviours=40))
    train_linkage(reports[:450]).save(folder / "model")
    for name, part in {"all": reports, "history": reports[:450], "new": without_offenders(reports[450:])}.items():
        write_lines(folder / f"{name}.jsonl", (report.to_json() for report in part))
    (folder / "empty.jsonl").touch()
    return folder


@pytest.fixture
def run(workspace, monkeypatch):
    monkeypatch.chdir(workspace)
    return lambda command: CliRunner().invoke(linkage_reports.app, command.split(), catch_exceptions=False)


def test_evaluate_writes_every_section_into_the_model_folder(run, workspace):
    names = [json.loads(line)["report_id"] for line in (workspace / "all.jsonl").read_text().splitlines()]
    newest = ({"report_id": name, "candidates": [{"report_id": names[row - 1]}]} for row, name in enumerate(names))
    (workspace / "newest.jsonl").write_text("\n".join(map(json.dumps, newest)), encoding="utf-8-sig")
    assert (
        "Lead in hit@10 over newest.jsonl"
        in run("evaluate linkage all.jsonl --model model --against newest.jsonl").stdout
    )
    figures = json.loads((workspace / "model/evaluation.json").read_text())
    assert figures["history_reports"] >= 450
    assert figures["comparisons"][0]["lead_at"]["10"]["low"] > 0.3
    ours, paper, _ = (method["auc"]["mean"] for method in figures["protocol"])
    assert ours > max(paper, 0.9)
    page = (workspace / "model/evaluation.html").read_text()
    assert (page.count("<h2>"), page.count("<img")) == (6, 4)


def test_audit_writes_where_it_is_told(run, workspace):
    run("audit linkage all.jsonl --model model --by AREA --out out/areas.html")
    assert list(json.loads((workspace / "out/areas.json").read_text())["groupings"]) == ["area"]
    assert "By area" in (workspace / "out/areas.html").read_text()


def test_the_papers_table_is_printed_beside_the_published_figures(run, workspace):
    lines = run("evaluate paper all.jsonl --method pca --method naive --out paper.html").stdout.splitlines()
    assert [line.split(" | ")[-1] for line in lines[2:]] == ["82 / 64.97 |", "83 / 76.2 / 15.09 |"]
    assert len(json.loads((workspace / "paper.json").read_text())["rows"]) == 2


def test_series_take_in_solved_crimes_and_part_at_a_rejection(run, workspace):
    def series(more=""):
        run(f"series new.jsonl --model model --history history.jsonl --out series.jsonl {more}")
        return [Series.model_validate_json(line) for line in (workspace / "series.jsonl").read_text().splitlines()]

    before = series()
    link = next(link for one in before if one.solved_report_ids for link in one.links if link.basis == "suggested")
    verdict = link.model_dump() | {"verdict": "unlinked", "reason": "", "analyst": "analyst-1"}
    (workspace / "verdicts.jsonl").write_text(json.dumps(verdict))
    assert not any(
        {link.report_id, link.candidate_id} <= {*one.report_ids} for one in series("--verdicts verdicts.jsonl")
    )

    run("series new.jsonl --model model --history history.jsonl --out series.csv")
    rows = csv.DictReader((workspace / "series.csv").read_text(encoding="utf-8-sig").splitlines())
    members = [(one.series_id, report_id) for one in before for report_id in one.report_ids]
    assert [(row["series_id"], row["report_id"]) for row in rows] == members


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate linkage empty.jsonl --model model", "empty.jsonl holds no reports"),
        ("evaluate linkage all.jsonl --model absent", "absent holds no model"),
        ("evaluate linkage all.jsonl --model model --against new.jsonl", "new.jsonl, line 1: a ranking is"),
        ("series new.jsonl --model model --out new.jsonl", "also an input"),
        ("series new.jsonl --model model --out series.geojson", "series are written as"),
    ],
)
def test_a_mistake_is_named(run, command, message):
    with pytest.raises(CaselinkError, match=message):
        run(command)
