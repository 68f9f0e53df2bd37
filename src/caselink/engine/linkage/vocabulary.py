"""The behaviours that a model knows, after the feature map has merged them."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Self

import numpy as np
from pydantic import BaseModel

from caselink.schemas.events import Report

MOST_BEHAVIOURS = 65_000
"""The index holds a behaviour in 16 bits. Any rarer than this many count as unseen."""
UNSEEN = -1


class Terms(BaseModel):
    """What a model folder stores. Groups are in order of how common they are; an unmapped behaviour is its own."""

    groups: list[str]
    shares: list[float]
    positions: dict[str, int]
    """Each behaviour's group."""
    names: dict[str, str]


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


class _Positions(dict[str, int]):
    """Knows each spelling seen in training, and falls back on the letters regardless of case."""

    def __missing__(self, behaviour: str) -> int:
        return self.get(_fold(behaviour), UNSEEN)


class Vocabulary:
    """Behaviours that differ only in letter case are one."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        folded = {_fold(behaviour): position for behaviour, position in terms.positions.items()}
        self._positions = _Positions(folded | terms.positions)
        self._known = frozenset(self._positions)
        self._groups = {group: position for position, group in enumerate(terms.groups)}

    @classmethod
    def fit(cls, reports: Sequence[Report], feature_map: Mapping[str, str]) -> Self:
        """The vocabulary of a history. A mapped behaviour is known once any of its group has been seen."""
        mapped = {_fold(behaviour): group for behaviour, group in feature_map.items()}
        spellings = sorted({*feature_map, *chain.from_iterable(report.behaviours for report in reports)})
        first_spelling: dict[str, str] = {}
        group_of = {}
        for behaviour in spellings:
            group = mapped.get(_fold(behaviour), behaviour)
            group_of[behaviour] = first_spelling.setdefault(_fold(group), group)
        counts = Counter(chain.from_iterable(set(map(group_of.__getitem__, report.behaviours)) for report in reports))
        groups = sorted(counts, key=lambda group: (-counts[group], group))[:MOST_BEHAVIOURS]
        position = {group: index for index, group in enumerate(groups)}
        names = {code: name for report in reports for code, name in report.behaviour_names.items()}
        return cls(
            Terms(
                groups=groups,
                shares=[counts[group] / len(reports) for group in groups],
                positions={behaviour: position[group] for behaviour, group in group_of.items() if group in position},
                names=dict(sorted(names.items())),
            )
        )

    def __len__(self) -> int:
        return len(self.terms.groups)

    def look_up(self, reports: Sequence[Report]) -> tuple[np.ndarray, np.ndarray]:
        """The group of every behaviour of every report, end to end and UNSEEN included, and each report's count."""
        counts = [len(report.behaviours) for report in reports]
        behaviours = chain.from_iterable([report.behaviours for report in reports])
        positions = np.fromiter(map(self._positions.__getitem__, behaviours), np.int32, sum(counts))
        return positions, np.array(counts, np.int64)

    def unseen(self, report: Report) -> list[str]:
        """The report's behaviours that this model can make no use of."""
        if self._known.issuperset(report.behaviours):
            return []
        return [behaviour for behaviour in report.behaviours if self._positions[behaviour] == UNSEEN]

    def group(self, behaviour: str) -> str | None:
        """What the model counts a behaviour as. None if it is unseen."""
        position = self._groups.get(behaviour, UNSEEN) if (own := self._positions[behaviour]) == UNSEEN else own
        return None if position == UNSEEN else self.terms.groups[position]

    def share(self, behaviour: str) -> float | None:
        """The share of training reports with this behaviour or group. None if it is unseen."""
        group = self.group(behaviour)
        return None if group is None else self.terms.shares[self._groups[group]]

    def name(self, behaviour: str) -> str:
        """As an analyst reads it, such as "Pried (1607)"."""
        name = self.terms.names.get(behaviour, behaviour)
        return behaviour if name == behaviour else f"{name} ({behaviour})"
