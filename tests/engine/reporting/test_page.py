import base64
import json
import re
from xml.etree import ElementTree

import numpy as np

from caselink.engine.reporting.markdown import markdown_table
from caselink.engine.reporting.page import Page, write_report
from caselink.engine.reporting.statistics import calibration_bins, proportion

TEXT = '<b>"北" & $5_$ {{ 7 * 7 }}</b>'


def full_page():
    page = Page(TEXT, TEXT)
    for add in (page.heading, page.text, page.warning):
        add(TEXT)
    page.figures({TEXT: TEXT})
    page.table([TEXT], [[TEXT, np.int64(1200), np.float32(0.25), float("nan"), None, proportion(1, 2)]])
    with page.plot(TEXT, x=TEXT + "\x0b") as axes:
        axes.semilogx([1, 1000], [1, 2], label=TEXT)
    page.calibration_plot("Calibration", {TEXT: calibration_bins(np.linspace(0, 1, 30), np.arange(30) > 12)})
    return page


def test_users_text_stays_text_in_the_page_and_its_plots():
    html = full_page().html()
    assert "<b>" not in html
    assert html.count("{{ 7 * 7 }}&lt;/b&gt;") == 12
    drawing = ElementTree.fromstring(base64.b64decode(re.search(r'base64,([^"]+)', html)[1]))
    assert {TEXT, "1,000"} <= {node.text for node in drawing.iter()}


def test_a_page_is_self_contained_and_repeatable():
    html = full_page().html()
    assert re.findall(r'(?:src|href)="(\w+)', html) == ["data", "data"]
    assert html == full_page().html()
    assert re.findall("<td><span>(.*?)</span>", html) == ["1,200", "0.250", "–", "–", "0.500 (0.095 to 0.905)"]


def test_the_json_goes_beside_the_page(tmp_path):
    figures = {"share": proportion(0, 0), "none": float("nan"), "counts": np.arange(2)}
    html, written = write_report(tmp_path / "new" / "model.v2", Page("Title"), figures)
    assert (html.name, written.name) == ("model.v2.html", "model.v2.json")
    share = {"value": None, "low": None, "high": None}
    assert json.loads(written.read_text()) == {"format_version": 1, "share": share, "none": None, "counts": [0, 1]}


def test_users_text_stays_in_its_markdown_cell():
    table = markdown_table(["batch_size"], [["a|b\n_c_ <i> [d](e)"]])
    assert table == "| batch_size |\n|---|\n" + r"| a\|b \_c\_ \<i\> \[d\](e) |"
