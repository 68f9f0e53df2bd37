"""Writes the JSON Schema of every event and result to docs/schemas, or to the folder given."""

import json
import sys
from pathlib import Path

from pydantic import TypeAdapter

from caselink import api

SHAPES = {
    "crime.reports": api.Report | api.ReportErasure,
    "crime.verdicts": api.Verdict,
    "bookings": api.Booking | api.BookingErasure,
    "linkage.alerts": api.Alert,
    "linkage.series": api.Series,
    "risk.predictions": api.Prediction,
    "caselink.dead-letters": api.DeadLetter,
    "finding": api.Finding,
}

folder = Path(sys.argv[1] if sys.argv[1:] else "docs/schemas")
folder.mkdir(exist_ok=True)
for name, shape in SHAPES.items():
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **TypeAdapter(shape).json_schema()}
    (folder / f"{name}.json").write_text(json.dumps(schema, indent=2) + "\n")
