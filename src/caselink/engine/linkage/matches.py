"""Reports' ranked candidates, as arrays until a caller asks for more."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from caselink.engine.linkage.lines import Block, blocks, probability
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.wording import Explained
from caselink.index.ids import ReportIds
from caselink.schemas.findings import Finding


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
    _explain: Callable[[bool], dict[int, list[Explained]]]
    """Each row's candidates, where it has any: all of them, or if told so only those over the threshold."""

    @property
    def probabilities(self) -> np.ndarray | None:
        """(reports, top), or None from an uncalibrated model."""
        return probability(self.scores) if self.model.calibrated else None

    def lines(self) -> list[bytes]:
        """Each report's `Finding` as JSON, without explanations. This is much faster than making objects."""
        return [line for block in self._blocks() for line in block.lines()]

    def write(self, file: BinaryIO) -> None:
        """Writes `lines` to a binary file as JSON Lines, without holding them all."""
        for block in self._blocks():
            file.write(block.text.data)

    def findings(self, explain: bool = False) -> list[Finding]:
        """One for each report."""
        if not explain:
            return list(map(Finding.model_validate_json, self.lines()))
        explained = self._explain(False)
        return [self._finding(row, explained.get(row, [])) for row in range(len(self.report_ids))]

    def alerts(self) -> list[Finding]:
        """The reports that have candidates over the model's threshold, with just those, explained."""
        return [self._finding(row, candidates) for row, candidates in self.over_threshold().items()]

    def over_threshold(self) -> dict[int, list[Explained]]:
        """What `alerts` is made of, by row."""
        return self._explain(True)

    def _blocks(self) -> Iterator[Block]:
        model = self.model
        return blocks(self.report_ids, model.version, self._held.spelled, self.arrivals, self.scores, model.calibrated)

    def _finding(self, row: int, explained: list[Explained]) -> Finding:
        candidates = [each.candidate() for each in explained]
        return Finding(report_id=self.report_ids[row], model_version=self.model.version, candidates=candidates)
