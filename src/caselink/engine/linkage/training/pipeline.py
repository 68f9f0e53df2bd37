"""From a history of reports to a model."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from caselink.engine.folder import Manifest, seal
from caselink.engine.linkage.encode import Encoder
from caselink.engine.linkage.evidence import FEATURES, WIDTH, Weights
from caselink.engine.linkage.lines import probability
from caselink.engine.linkage.model import ENCODER, HEAD, TERMS, Fitted, LinkageModel, Reference
from caselink.engine.linkage.options import LinkageOptions
from caselink.engine.linkage.places import Frame
from caselink.engine.linkage.rescore import DECIMALS, Calibration, Head, rank
from caselink.engine.linkage.retrieve import EXHAUSTIVE, Retriever
from caselink.engine.linkage.training.calibration import budget_threshold, precision_threshold, with_crowd_limit
from caselink.engine.linkage.training.encoder import fit_encoder
from caselink.engine.linkage.training.head import PaperScore, Rule
from caselink.engine.linkage.training.labels import Labels
from caselink.engine.linkage.training.replay import centroids_for, index_history, replay
from caselink.engine.linkage.training.rough import fit_rough, neutral_km
from caselink.engine.linkage.training.scorer import LEAST_LINKS, Scorer, fit_scorer, unseen_stretch
from caselink.engine.linkage.vocabulary import Vocabulary
from caselink.engine.reporting.statistics import calibration_error
from caselink.engine.torching import export, seeded
from caselink.index.casebase import Reach
from caselink.index.records import MINUTES_A_DAY
from caselink.index.rough import RoughWeights
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Report, Verdict
from caselink.schemas.progress import Progress, silent

LEAST_REPORTS = 10
# With no labels and no budget, alerts go to this share of reports, up to this many a day.
_UNLABELLED_SHARE, _UNLABELLED_A_DAY = 0.05, 20
_RECENT_REPORTS = 5_000


def train_linkage(
    reports: Iterable[Report],
    *,
    feature_map: Mapping[str, str] | None = None,
    verdicts: Iterable[Verdict] = (),
    options: LinkageOptions = LinkageOptions(),  # noqa: B008 (it is frozen)
    progress: Progress = silent,
) -> LinkageModel:
    """Trains on reports in their order of arrival. The same reports and seed give the same model."""
    history = list({report.report_id: report for report in reports}.values())
    if len(history) < LEAST_REPORTS:
        raise CaselinkError(f"Training needs at least {LEAST_REPORTS} reports, and the history has {len(history)}.")
    random, paper = np.random.default_rng(options.seed), options.scorer == "paper"
    vocabulary, frame = Vocabulary.fit(history, feature_map or {}), Frame.fit(history)
    labels = Labels(history, verdicts)

    with seeded(options.seed):
        # An encoder flatters the reports that it learned from, so the head is calibrated with one that has not seen
        # the last stretch. The one that serves has seen everything, and meets new reports as this one meets those.
        unseen_from = unseen_stretch(labels) if not paper else len(history)
        graph, latent_step = fit_encoder(history[:unseen_from], vocabulary, frame, labels, options.network, progress)
        encoder = Encoder(vocabulary, frame, graph)
        base = index_history(history, encoder, random, progress)
        rough = RoughWeights(latent_alone=paper, unknown_km=neutral_km(base.held, random))
        retriever = Retriever(
            base, rough.tables(), Weights.of(vocabulary.terms.shares, {}), EXHAUSTIVE if paper else Reach()
        )
        if paper:
            scorer = Scorer(PaperScore(latent_step, options.network.margin))
        elif len(labels.links) < LEAST_LINKS:
            scorer = Scorer(Rule())
        else:
            rough = fit_rough(retriever, rough, labels, random)
            retriever = retriever._replace(rough=rough.tables())
            scorer = fit_scorer(retriever, labels, random, progress)
            retriever = retriever._replace(weights=Weights.of(vocabulary.terms.shares, scorer.bounds))
        head = export(scorer.head, {"features": torch.zeros(2, WIDTH)}, ["scores"])
        if unseen_from < len(history):
            graph, _ = fit_encoder(history, vocabulary, frame, labels, options.network, progress)

    # The later reports, labelled or not, show what the stream's scores will look like. There they are unsolved.
    recent = np.arange(max(len(history) // 4, len(history) - _RECENT_REPORTS), len(history))
    pairs = replay(retriever, recent, np.full_like(recent, recent[0]), np.zeros(len(recent), bool), progress)
    ranking = rank(pairs.arrivals, Head(head)(pairs.features), 1)
    calibration = Calibration() if paper else with_crowd_limit(scorer.calibration, ranking)
    top_scores = np.maximum(ranking.scores(calibration)[:, 0], -100)  # A report with no candidate at all.
    reports_a_day = _reports_a_day(retriever, recent)
    threshold, alerting = _choose_threshold(options, scorer, top_scores, reports_a_day)

    fitted = Fitted(
        frame=frame,
        centroids=centroids_for(history, Encoder(vocabulary, frame, graph), random).astype(int).tolist(),
        rough=rough,
        bounds=dict(scorer.bounds),
        typical_pair=_typical_pair(retriever, recent, random),
        calibration=calibration,
        calibrated=scorer.calibration is not None,
        threshold=threshold,
        reference=Reference(
            behaviours_per_report=round(float(np.mean([len(report.behaviours) for report in history])), 4),
            no_place_share=round(float(np.mean([report.place_kind is None for report in history])), 4),
            top_score_deciles=np.quantile(top_scores, np.arange(1, 10) / 10).round(DECIMALS).tolist(),
        ),
    )
    files = {ENCODER: graph, HEAD: head, TERMS: vocabulary.terms.model_dump_json().encode()}
    manifest = Manifest(
        kind="linkage",
        data_fingerprint=fingerprint(history),
        settings=options.model_dump(),
        metrics=_metrics(history, labels, scorer, threshold) | {"alerts": alerting},
        vocabulary=vocabulary.terms.groups,
        fitted=fitted.model_dump(mode="json"),
    )
    return LinkageModel(seal(manifest, files), files)


def fingerprint(reports: Sequence[Report]) -> str:
    """Identifies a history without revealing it."""
    digest = hashlib.sha256()
    for report in reports:
        digest.update(report.to_json())
    return digest.hexdigest()


def _reports_a_day(retriever: Retriever, rows: np.ndarray) -> float:
    """Over the middle of the period, since a few crimes are reported years late."""
    records = retriever.base.take(rows).records
    early, late = np.quantile(records["minute"], [0.1, 0.9])
    minutes = max((late - early) / 0.8, np.median(records["window_minutes"]), MINUTES_A_DAY)
    return float(len(rows) * MINUTES_A_DAY / minutes)


def _choose_threshold(
    options: LinkageOptions, scorer: Scorer, top_scores: np.ndarray, reports_a_day: float
) -> tuple[float, dict[str, Any]]:
    if scorer.calibration and options.alerts_per_day is None:
        threshold = precision_threshold(top_scores, options.alert_precision)
        rule: dict[str, Any] = {"rule": "precision", "precision": options.alert_precision}
    else:
        budget = options.alerts_per_day or min(_UNLABELLED_SHARE * reports_a_day, _UNLABELLED_A_DAY)
        threshold = budget_threshold(top_scores, budget / reports_a_day)
        rule = {"rule": "budget", "budget_per_day": round(budget, 3)}
    share = float((top_scores >= threshold).mean())
    expected = {"share_of_reports": round(share, 4), "per_day": round(share * reports_a_day, 3)}
    return round(threshold, DECIMALS), rule | expected


def _typical_pair(retriever: Retriever, rows: np.ndarray, random: np.random.Generator) -> list[float]:
    """The median evidence on random pairs, with no behaviour shared: what explanations measure from."""
    rows = rows[-500:]
    features = retriever.given(rows, random.integers(0, rows[:, None], (len(rows), 8)))
    medians = np.median(features, axis=(0, 1)).tolist()
    return [
        0.0 if kind in ("behaviour", "routine") else round(value, 4)
        for kind, value in zip(FEATURES.values(), medians, strict=True)
    ]


def _metrics(history: Sequence[Report], labels: Labels, scorer: Scorer, threshold: float) -> dict[str, Any]:
    held_out = scorer.ranks
    if held_out and scorer.calibration:
        alerts = scorer.top_linked[scorer.top_scores >= threshold]
        held_out = held_out | {
            "top_calibration_error": round(calibration_error(probability(scorer.top_scores), scorer.top_linked), 4),
            "alerts": len(alerts),
            "alert_precision": round(float(alerts.mean()), 4) if len(alerts) else None,
        }
    times = [report.occurred_from for report in history]
    return {
        "reports": len(history),
        "solved_reports": int(labels.solved.sum()),
        "verdicts": labels.verdicts,
        "linked_pairs": len(labels.links),
        "first_day": min(times).date().isoformat(),
        "last_day": max(times).date().isoformat(),
        "held_out": held_out,
    }
