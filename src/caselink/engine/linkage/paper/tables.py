"""The paper's tables on any labelled reports, beside the published figures."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from caselink.engine.linkage.paper.methods import METHODS
from caselink.engine.linkage.paper.protocol import METHOD_NOTE, MethodResult, cross_validate
from caselink.engine.reporting.markdown import markdown_table
from caselink.engine.reporting.page import GUIDE, Page
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Report
from caselink.schemas.progress import Progress, silent

_SOURCE = "“Enhancing Binary Encoded Crime Linkage Analysis Using Siamese Network” (AAAI 2026, arXiv:2511.07651)"

# AUC, true positives and AUPRC on ViCLAS, as far as published. The behaviours-only rows are from its small data set.
PUBLISHED: dict[str, tuple[float, ...]] = {
    "paper": (84, 79.38, 15.43),
    "naive": (83, 76.20, 15.09),
    "logistic": (75, 70.43, 10.24),
    "paper-behaviours": (85, 77.73),
    "logistic-behaviours": (86, 77.19),
    "pca": (82, 64.97),
    "paper-no-map": (77.29, 68.31, 13.32),
    "concatenation": (76.43,),
    "skip": (67.07,),
    "cnn": (61.74,),
    "cnn-concatenation": (58.45,),  # From the stated gain of decoder fusion, as is SIREN's.
    "siren": (58.28,),
    "siren-concatenation": (55.19,),
    "depth-1": (52.49,),
    "depth-4": (63.57,),
}
_HEADERS = ["Method", "Name", "Map", "AUC", "TP at 15% FP", "AUPRC", "Published AUC / TP / AUPRC"]


class Row(MethodResult):
    """A method's figures here and in the paper."""

    name: str
    mapped: bool
    published_percent: tuple[float, ...]


class Reproduction(BaseModel):
    """The shape of the tables' JSON."""

    reports: int
    seed: int
    rows: list[Row]

    def markdown(self) -> str:
        return markdown_table(_HEADERS, self._cells())

    def page(self) -> Page:
        page = Page("The paper's experiments", f"{self.reports:,} reports · seed {self.seed}")
        page.text(f"The methods of {_SOURCE}, on these reports. Its own data is not public, so compare the order only.")
        page.text(METHOD_NOTE)
        page.table(_HEADERS, self._cells())
        with page.plot("AUC here and in the paper", x="AUC (%)") as axes:
            places = range(len(self.rows))
            axes.plot([100 * row.auc.mean for row in self.rows], places, "o", label="Here")
            axes.plot([(*row.published_percent, float("nan"))[0] for row in self.rows], places, "x", label="Published")
            axes.axvline(50, **GUIDE)
            axes.set_yticks(places, [row.name for row in self.rows])
            axes.invert_yaxis()
        return page

    def _cells(self) -> list[tuple[object, ...]]:
        published = (" / ".join(f"{figure:g}" for figure in row.published_percent) or None for row in self.rows)
        return [
            (row.title, row.name, row.mapped, row.auc, row.true_positives, row.auprc, figures)
            for row, figures in zip(self.rows, published, strict=True)
        ]


def reproduce(
    reports: Sequence[Report],
    feature_map: Mapping[str, str] | None = None,
    names: Sequence[str] = (),
    seed: int = 0,
    progress: Progress = silent,
) -> Reproduction:
    """Runs the named methods, or all of them."""
    for name in names:
        if name not in METHODS:
            raise CaselinkError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    methods = {name: METHODS[name] for name in names or METHODS}
    results = cross_validate(reports, list(methods.values()), feature_map, seed=seed, progress=progress)
    rows = [
        Row(
            **dict(result),
            name=name,
            mapped=bool(method.mapped and feature_map),
            published_percent=PUBLISHED.get(name, ()),
        )
        for (name, method), result in zip(methods.items(), results, strict=True)
    ]
    return Reproduction(reports=len(reports), seed=seed, rows=rows)
