"""A batch of predictions, held as arrays until it is written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b

import numpy as np
import orjson

from caselink.engine.risk.features import Queries
from caselink.engine.risk.histories import Histories, Withheld
from caselink.engine.risk.reasons import worded
from caselink.schemas.predictions import QUESTIONS, Prediction, Probabilities


@dataclass(frozen=True)
class Predictions:
    """One prediction for each of `person_ids`. People are never ranked."""

    histories: Histories
    queries: Queries
    as_of: list[datetime]
    probabilities: np.ndarray
    """(people, 4) In the order of `QUESTIONS`."""
    effects: np.ndarray
    """(people, 4) The size of each reason."""
    horizon_days: int
    model_version: str
    base_rate: Probabilities
    revisions: Sequence[int | str] | None

    @property
    def person_ids(self) -> list[str]:
        """The people who have a prediction."""
        return self.histories.person_ids

    @property
    def rows(self) -> list[int]:
        """Which of the histories given to `predict_histories` each prediction is for."""
        return self.histories.rows

    @property
    def withheld(self) -> dict[str, Withheld]:
        """The people who have none, and why."""
        return self.histories.withheld

    def __len__(self) -> int:
        return len(self.as_of)

    def __iter__(self) -> Iterator[Prediction]:
        return map(Prediction.model_validate_json, self.lines())

    def lines(self) -> list[bytes]:
        """A JSON `Prediction` for each person, with no newline."""
        base_rate = dict(self.base_rate)
        reasons = worded(self.histories, self.queries, self.effects)
        lines = []
        for person_id, row, as_of, probabilities, why in zip(
            self.person_ids, self.rows, self.as_of, self.probabilities.tolist(), reasons, strict=True
        ):
            fields = {
                "person_id": person_id,
                "as_of": as_of,
                "horizon_days": self.horizon_days,
                "model_version": self.model_version,
                "probability": dict(zip(QUESTIONS, probabilities, strict=True)),
                "base_rate": base_rate,
                "reasons": why,
            }
            body = orjson.dumps(fields, option=orjson.OPT_UTC_Z)
            revision = blake2b(body, digest_size=6).hexdigest() if self.revisions is None else self.revisions[row]
            prediction_id = orjson.dumps(f"{person_id}:{revision}:{self.model_version}")
            lines.append(b'{"prediction_id":%b,%b' % (prediction_id, body[1:]))
        return lines

    def table(self) -> tuple[list[str], Iterator[list[str | float]]]:
        """A header, and a row for each person."""
        figures = [f"{kind}_{question}" for kind in ("probability", "base_rate") for question in QUESTIONS]
        return ["person_id", "as_of", "horizon_days", *figures, "reasons", "model_version"], map(_row, self)


def _row(prediction: Prediction) -> list[str | float]:
    return [
        prediction.person_id,
        prediction.as_of.isoformat(),
        prediction.horizon_days,
        *dict(prediction.probability).values(),
        *dict(prediction.base_rate).values(),
        "; ".join(f"{reason.text} ({100 * reason.effect:+.1f} points)" for reason in prediction.reasons),
        prediction.model_version,
    ]
