"""Times `caselink import` on a simulated export with the LAPD's 28 columns.

python benchmarks/importing.py [--rows 1000000] [--format csv]
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CODES = 800


def simulate_export(rows: int, export: Path, code_list: Path) -> None:
    """Rows in no order, over five years, with 0 to 7 MO codes each and nearly all places and addresses distinct."""
    import numpy as np
    import polars as pl

    random = np.random.default_rng(0)

    def number(low: int, high: int, digits: int = 0) -> pl.Series:
        return pl.Series(random.integers(low, high, rows)).cast(pl.String).str.zfill(digits)

    def dated(days: np.ndarray) -> pl.Series:
        return pl.Series(np.datetime64("2020-01-01") + days).dt.to_string("%m/%d/%Y 12:00:00 AM")

    days, counts = random.integers(0, 5 * 365, rows), random.integers(0, 8, rows)
    crime, premises, weapon, area = number(110, 250), number(101, 400), number(101, 180), number(1, 22, 2)
    mo = [pl.when(pl.lit(counts) > place).then(number(100, 100 + CODES, 4)) for place in range(7)]
    empty = pl.lit(None, pl.String)
    columns = {
        "DR_NO": pl.Series(200_000_000 + random.permutation(rows)),
        "Date Rptd": dated(days + random.geometric(0.3, rows) - 1),
        "DATE OCC": dated(days),
        "TIME OCC": number(0, 24, 2) + number(0, 60, 2),
        "AREA": area,
        "AREA NAME": "Area " + area,
        "Rpt Dist No": number(100, 2200, 4),
        "Part 1-2": number(1, 3),
        "Crm Cd": crime,
        "Crm Cd Desc": "THEFT FROM MOTOR VEHICLE, KIND " + crime,
        "Mocodes": pl.concat_str(mo, separator=" ", ignore_nulls=True),
        "Vict Age": number(0, 90),
        "Vict Sex": pl.lit("X"),
        "Vict Descent": pl.lit("X"),
        "Premis Cd": premises,
        "Premis Desc": "SINGLE FAMILY DWELLING " + premises,
        "Weapon Used Cd": weapon,
        "Weapon Desc": "UNKNOWN WEAPON/OTHER WEAPON " + weapon,
        "Status": pl.lit("IC"),
        "Status Desc": pl.lit("Invest Cont"),
        "Crm Cd 1": crime,
        "Crm Cd 2": empty,
        "Crm Cd 3": empty,
        "Crm Cd 4": empty,
        "LOCATION": number(1, 200) + "00 W  " + number(1, 9000) + "TH                         ST",
        "Cross Street": empty,
        "LAT": pl.Series(random.uniform(33.7, 34.3, rows).round(4)),
        "LON": pl.Series(random.uniform(-118.6, -118.2, rows).round(4)),
    }
    table = pl.select(**columns)
    {".csv": table.write_csv, ".parquet": table.write_parquet, ".jsonl": table.write_ndjson}[export.suffix](export)
    code_list.write_text("code,description\n" + "".join(f"{100 + n:04},Simulated method {n}\n" for n in range(CODES)))


def measure(rows: int, suffix: str = "csv") -> dict[str, float]:
    """The command's wall time, CPU time and peak memory, start-up included."""
    with tempfile.TemporaryDirectory() as scratch:
        export, code_list, out = (Path(scratch, name) for name in (f"export.{suffix}", "codes.csv", "reports.jsonl"))
        # In a process of its own: a child's peak memory starts from its parent's.
        simulation = multiprocessing.get_context("spawn").Process(
            target=simulate_export, args=(rows, export, code_list)
        )
        simulation.start()
        simulation.join()
        command = ["import", str(export), "--profile", "lapd", "--codes", str(code_list), "--out", str(out)]
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", "caselink", *command], stdout=sys.stderr)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            sys.exit("The import failed.")
        with out.open("rb") as file:
            written = sum(1 for _ in file)
        if written != rows:
            sys.exit(f"The import wrote {written:,} of {rows:,} reports.")
        return {
            "rows": rows,
            "export_megabytes": round(export.stat().st_size / 1e6),
            "seconds": round(seconds, 1),
            "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
            "peak_megabytes": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--format", choices=["csv", "parquet", "jsonl"], default="csv")
    arguments = parser.parse_args()
    print(json.dumps(measure(arguments.rows, arguments.format)))
