"""One HTML file that needs no network and runs no script, with its figures as JSON beside it."""

import base64
import io
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import numpy as np
import orjson
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from pydantic import BaseModel

from caselink.engine.reporting.cells import spell
from caselink.engine.reporting.statistics import CalibrationBin, Estimate

FORMAT_VERSION = 1
GUIDE: dict[str, Any] = {"color": "#8a94a0", "linestyle": "--", "linewidth": 1}
"""The look of a line that is there for reference."""

_NOT_XML = bytes(set(range(32)) - set(b"\t\n\r"))  # One of these in a label would blank the whole plot.
_STYLE: dict[Any, Any] = {
    # Okabe and Ito's colours, which colour-blind readers can tell apart.
    "axes.prop_cycle": cycler(color=["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a94a0",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e9ed",
    "font.size": 9,
    "legend.framealpha": 0.95,
    "lines.markersize": 4,
    "svg.fonttype": "none",
    "svg.hashsalt": "caselink",
    "text.parse_math": False,  # A group may be called "$5 to $10".
}


class Page:
    """A report, built from the top down."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        self._title, self._subtitle = title, subtitle
        self._blocks: list[tuple[str, Any]] = []

    def heading(self, text: str) -> None:
        """Starts a section."""
        self._blocks.append(("heading", text))

    def text(self, text: str) -> None:
        """A paragraph."""
        self._blocks.append(("text", text))

    def warning(self, text: str) -> None:
        """A caveat that the reader must not miss."""
        self._blocks.append(("warning", text))

    def figures(self, figures: Mapping[str, object]) -> None:
        """A row of headline figures."""
        self._blocks.append(("figures", [(name, spell(value)) for name, value in figures.items()]))

    def table(self, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """The first column names the row."""
        self._blocks.append(("table", (headers, [[spell(cell) for cell in row] for row in rows])))

    @contextmanager
    def plot(self, title: str, x: str = "", y: str = "") -> Iterator[Axes]:
        """Axes to draw on. Consecutive plots sit side by side."""
        content = io.BytesIO()
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser draws the text, in its own fonts.
            figure = Figure(figsize=(4.8, 3.3), layout="constrained")
            axes = figure.add_subplot(xlabel=x, ylabel=y)
            yield axes
            for axis in (axes.xaxis, axes.yaxis):
                if axis.get_scale() == "log":  # Its default labels are mathematical markup.
                    axis.set_major_formatter("{x:,g}")
                    axis.set_minor_formatter("")
            if axes.get_legend_handles_labels()[0]:
                axes.legend()
            figure.savefig(content, format="svg", metadata={"Date": None, "Creator": None})
        if not self._blocks or self._blocks[-1][0] != "plots":
            self._blocks.append(("plots", []))
        drawing = content.getvalue().translate(None, _NOT_XML)
        self._blocks[-1][1].append((title, base64.b64encode(drawing).decode()))

    def calibration_plot(self, title: str, curves: Mapping[str, Sequence[CalibrationBin]]) -> None:
        """Observed against predicted shares, with intervals. A calibrated model lies on the diagonal."""
        with self.plot(title, x="Predicted probability", y="Observed share") as axes:
            for name, bins in curves.items():
                predicted, observed = [part.predicted for part in bins], [part.observed for part in bins]
                plot_estimates(axes, predicted, observed, name if len(curves) > 1 else None)
            axes.axline((0, 0), slope=1, **GUIDE)

    def html(self) -> str:
        """The whole document."""
        source = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
        template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
        return template.render(title=self._title, subtitle=self._subtitle, blocks=self._blocks)


def plot_estimates(axes: Axes, places: Sequence[Any], estimates: Sequence[Estimate], label: str | None = None) -> None:
    """A line in the band of its intervals, broken where there was nothing to measure."""
    value, low, high = np.array([(part.value, part.low, part.high) for part in estimates], float).reshape(-1, 3).T
    (line,) = axes.plot(places, value, "o-", label=label)
    axes.fill_between(places, low, high, color=line.get_color(), alpha=0.15, linewidth=0)


def report_paths(path: Path) -> tuple[Path, Path]:
    """NAME.html and NAME.json, whichever of them `path` names."""
    stem = path.stem if path.suffix.lower() in (".html", ".json") else path.name
    return path.parent / f"{stem}.html", path.parent / f"{stem}.json"


def write_report(path: Path, page: Page, figures: BaseModel | Mapping[str, Any]) -> tuple[Path, Path]:
    """Writes both files, and returns their paths."""
    html, json = report_paths(path)
    content = orjson.dumps(
        {"format_version": FORMAT_VERSION, **dict(figures)},
        default=lambda model: model.model_dump(mode="json"),
        option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS | orjson.OPT_APPEND_NEWLINE,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    html.write_text(page.html(), encoding="utf-8")
    json.write_bytes(content)
    return html, json
