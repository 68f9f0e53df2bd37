import csv
from dataclasses import dataclass
from pathlib import Path

import pytest

from caselink.files.events import read_bookings, read_reports
from caselink.files.importing.profile import BUILT_IN, load_profile
from caselink.files.importing.run import Summary, import_export


@dataclass
class Imported:
    summary: Summary
    out: Path
    content: bytes
    events: list

    def __getitem__(self, report_id):
        return next(event for event in self.events if event.report_id == report_id)

    def problems(self, kind):
        """The rows of the "refused" or "warnings" file."""
        with self.out.with_name(f"out.{kind}.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Imports text, bytes or a file with a built-in profile, or with TOML text that needn't give the zone."""

    def run(export, profile, **options):
        folder = tmp_path_factory.mktemp("import")
        if not isinstance(export, Path):
            (folder / "export.csv").write_bytes(export if isinstance(export, bytes) else export.encode())
            export = folder / "export.csv"
        if profile not in BUILT_IN:
            zone = "" if "zone =" in profile or "extends" in profile else 'zone = "UTC"\n'
            (folder / "profile.toml").write_text(zone + profile, encoding="utf-8")
            profile = folder / "profile.toml"
        summary = import_export(export, load_profile(profile), out := folder / "out.jsonl", **options)
        events = (read_reports if summary.kind == "reports" else read_bookings)(out)
        assert summary.read == summary.kept + summary.merged + summary.refused
        assert summary.kept == len(events)
        return Imported(summary, out, out.read_bytes(), events)

    return run
