"""How well probabilities match outcomes."""

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score, precision_recall_fscore_support, roc_auc_score

from caselink.engine.reporting.statistics import Estimate, calibration_error
from caselink.engine.risk.figures import Quality
from caselink.schemas.predictions import QUESTIONS


def flag(probabilities: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """The highest probabilities, as many as there are positive outcomes (more, where they tie)."""
    if not outcomes.any():
        return np.zeros(len(outcomes), dtype=bool)
    flagged: np.ndarray = probabilities >= np.sort(probabilities)[-int(outcomes.sum())]
    return flagged


def auc(probabilities: np.ndarray, outcomes: np.ndarray) -> float | None:
    """The chance that a person who was charged has a higher probability than one who wasn't."""
    return float(roc_auc_score(outcomes, probabilities)) if 0 < outcomes.sum() < len(outcomes) else None


def auc_difference(ours: np.ndarray, theirs: np.ndarray, outcomes: np.ndarray) -> Estimate:
    """Our AUC minus theirs on the same people, with DeLong's interval."""
    charged, uncharged = outcomes.sum(), (~outcomes).sum()
    if min(charged, uncharged) < 2:
        return Estimate()

    def beaten(among: np.ndarray) -> np.ndarray:
        """For each of these people, how many more of the others they outrank by our probabilities than by theirs."""
        counts = [rankdata(values)[among] - rankdata(values[among]) for values in (ours, theirs)]
        difference: np.ndarray = counts[0] - counts[1]
        return difference

    of_charged, of_uncharged = beaten(outcomes) / uncharged, beaten(~outcomes) / charged
    value = of_charged.mean()
    reach = 1.96 * np.sqrt(of_charged.var(ddof=1) / charged + of_uncharged.var(ddof=1) / uncharged)
    return Estimate(value=value, low=value - reach, high=value + reach)


def measure(probabilities: np.ndarray, outcomes: np.ndarray) -> dict[str, Quality]:
    """By question, from two (people, 4) arrays."""
    return {question: _measure(probabilities[:, q], outcomes[:, q]) for q, question in enumerate(QUESTIONS)}


def _best_expected_f1(probabilities: np.ndarray) -> np.ndarray:
    """Who is flagged at the threshold that the probabilities themselves say is best. It reads no outcome."""
    falling = np.sort(probabilities)[::-1]
    expected = falling.cumsum() / (np.arange(1, len(falling) + 1) + falling.sum())
    flagged: np.ndarray = probabilities >= falling[expected.argmax()]
    return flagged


def _measure(probabilities: np.ndarray, outcomes: np.ndarray) -> Quality:
    auprc = precision = recall = f1 = None
    if (area := auc(probabilities, outcomes)) is not None:
        auprc = average_precision_score(outcomes, probabilities)
        flagged = _best_expected_f1(probabilities)
        precision, recall, f1, _ = precision_recall_fscore_support(outcomes, flagged, average="binary")
    return Quality(
        predicted=probabilities.mean(),
        observed=outcomes.mean(),
        auc=area,
        auprc=auprc,
        precision=precision,
        recall=recall,
        f1=f1,
        brier=((probabilities - outcomes) ** 2).mean(),
        calibration_error=calibration_error(probabilities, outcomes),
    )
