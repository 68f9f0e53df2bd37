"""Reports' ranked candidates, as arrays until a caller asks for more."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from caselink.engine.linkage.lines import probability, write_lines
from caselink.engine.linkage.model import LinkageModel
from caselink.index.ids import ReportIds
from caselink.schemas.findings import Candidate, Finding


@dataclass(frozen=True)
class Matches:
    """Read it before the linker next changes a report that it names."""

    report_ids: list[str]
    arrivals: np.ndarray
    """The candidates (reports, top), best first; -1 pads."""
    scores: np.ndarray
    """(reports, top); -inf pads."""
    model: LinkageModel
    _held: ReportIds
    _explained: Callable[[np.ndarray], list[list[Candidate]]]
    """Given a count for each report, that many explained candidates for each whose count is not zero."""

    @property
    def probabilities(self) -> np.ndarray | None:
        """(reports, top), or None from an uncalibrated model."""
        return probability(self.scores) if self.model.calibrated else None

    def lines(self) -> list[bytes]:
        """Each report's `Finding` as JSON, without explanations. This is much the fastest form."""
        model = self.model
        return write_lines(
            self.report_ids, model.version, self._held.spelled, self.arrivals, self.scores, model.calibrated
        )

    def findings(self, explain: bool = False) -> list[Finding]:
        """One for each report."""
        if not explain:
            return list(map(Finding.model_validate_json, self.lines()))
        return self._findings((self.arrivals >= 0).sum(axis=1))

    def alerts(self) -> list[Finding]:
        """The reports that have candidates over the model's threshold, with just those, explained."""
        findings = self._findings((self.scores >= self.model.threshold).sum(axis=1), blanks=False)
        return [finding for finding in findings if finding.candidates]

    def _findings(self, counts: np.ndarray, blanks: bool = True) -> list[Finding]:
        explained, version = iter(self._explained(counts)), self.model.version
        return [
            Finding(report_id=report_id, model_version=version, candidates=next(explained) if count else [])
            for report_id, count in zip(self.report_ids, counts.tolist(), strict=True)
            if count or blanks
        ]
