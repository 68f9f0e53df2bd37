"""Whole commands, start-up included, small and large."""

from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.workshop import Reports, microseconds, run
from caselink.engine.risk.model import RiskModel
from caselink.files.events import read_bookings
from caselink.files.writing import write_lines


@cache
def bookings(folder: Path, people: int) -> Path:
    """A file of simulated bookings."""
    path = folder / f"bookings-{people}.jsonl"
    run("simulate", "bookings", "--people", people, "--seed", 11, "--out", path)
    return path


def risk_model(folder: Path) -> Path:
    """The default model, as the last `risk` left it."""
    if not (folder / "risk").exists():
        run("train", "risk", bookings(folder, 5_000), "--model", folder / "risk")
    return folder / "risk"


def linkage(folder: Path, count: int) -> dict[str, Any]:
    """Training on `count` reports, then linking and publishing a tenth as many."""
    data = Reports(folder, count + count // 10, count // 10)
    model, links = data.home / "whole-model", data.home / "links.jsonl"
    return {
        "train linkage": run("train", "linkage", data.history, "--model", model)._asdict(),
        "link": run(
            "link", data.new, "--history", data.history, "--model", model, "--top", 100, "--out", links
        )._asdict(),
        "publish": run("publish", "reports", data.new, "--data", data.home / "data")._asdict(),
    }


def risk(folder: Path, people: int) -> dict[str, Any]:
    """Training on the bookings of `people`, and predicting for them."""
    path, out = bookings(folder, people), folder / "predictions.jsonl"
    return {
        "train risk": run("train", "risk", path, "--model", folder / "risk")._asdict(),
        "predict": run("predict", path, "--model", folder / "risk", "--out", out)._asdict(),
        **predicting(folder, people),
    }


def predicting(folder: Path, people: int) -> dict[str, float]:
    """What `predict` costs for each person, start-up apart, and the Python API for one booking at a time."""
    path, model = bookings(folder, people), RiskModel.load(risk_model(folder))
    singles = read_bookings(path)[:1_000]
    model.predict(singles).lines()
    out = folder / "predictions.jsonl"
    return {
        "predict_us": microseconds(lambda: write_lines(out, model.predict(read_bookings(path)).lines()), people),
        "api_one_us": microseconds(lambda: [list(model.predict([one])) for one in singles], len(singles)),
    }


def help_seconds() -> float:
    """The median of nine."""
    return sorted(run("--help").seconds for _ in range(9))[4]
