"""Runs docs/tutorial.md as it is written."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import httpx2
import openpyxl

DOCS = Path(__file__).parents[2] / "docs"


def test_the_tutorial_runs(tmp_path):
    folder = shutil.copytree(DOCS / "tutorial", tmp_path / "tutorial")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("CASELINK_")}
    where = {"cwd": folder, "env": environment, "text": True, "stdout": subprocess.PIPE}
    steps = re.findall(
        r"```sh\n(.*?)\n```(?:\n\n```text\n(.*?)\n```)?", (DOCS / "tutorial.md").read_text("utf-8"), re.S
    )
    *commands, (serve, _) = steps
    for command, shown in commands:
        printed = subprocess.run([sys.executable, "-m", *shlex.split(command)], check=True, **where).stdout
        assert [line for line in shown.splitlines() if line not in printed] == []
    assert serve in printed

    assert "31/09/2024" in (folder / "leads.refused.csv").read_text("utf-8")
    header, *rows = openpyxl.load_workbook(folder / "leads.xlsx").active.values
    assert any(re.search(r"[a-z] \(\d{4}\)", row[header.index("why")]) for row in rows)
    assert not re.search("Not stated|Under investigation", str(rows))
    assert json.loads((folder / "new-leads.geojson").read_bytes())["type"] == "FeatureCollection"

    with subprocess.Popen([sys.executable, "-m", *shlex.split(serve), "--port", "0"], **where) as console:
        try:
            address, token = re.search(r"(http\S+)#token=(\S+)", console.stdout.readline()).groups()
            headers = {"Authorization": f"Bearer {token}", "X-Analyst": "analyst-1"}
            queue = httpx2.get(f"{address}api/queue", headers=headers, timeout=60, trust_env=False).raise_for_status()
        finally:
            console.terminate()
    assert rows[0][header.index("report_id")] in queue.text
