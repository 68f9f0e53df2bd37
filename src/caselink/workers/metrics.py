"""Every metric, declared once. A label's values come from a small fixed set, never from an event."""

from typing import Literal

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(name, meaning, labels, namespace="caselink", registry=REGISTRY)


def _gauge(name: str, meaning: str, *labels: str) -> Gauge:
    return Gauge(name, meaning, labels, namespace="caselink", registry=REGISTRY)


def _seconds(name: str, meaning: str, *labels: str) -> Histogram:
    return Histogram(name, meaning, labels, namespace="caselink", registry=REGISTRY, buckets=_SECONDS)


# The loop
EVENTS = _counter("events_total", "Records that a step has processed and committed.", "step")
DEAD_LETTERS = _counter("dead_letters_total", "Events that a step has refused.", "step")
LAG = _gauge("lag_records", "Records that wait for a step, on the partitions that this worker holds.", "step")
STAGE_SECONDS = _seconds("stage_seconds", "Time that one batch spends in one stage of a step.", "step", "stage")
LATENCY_SECONDS = _seconds("latency_seconds", "Age of a batch's oldest record when the batch is committed.", "step")
RETRIES = _counter("retries_total", "Attempts that failed because Kafka or Redis was out of reach.", "service")
READY = _gauge("ready", "1 while every step of this worker is ready, as /readyz says.")

# What the workers hold and put out
MODEL = _gauge("model_info", "1 for the model version that this worker serves.", "kind", "version")
INDEX_REPORTS = _gauge("index_reports", "Reports in this worker's index.")
PEOPLE = _gauge("people", "People on record in this worker, counting the marks that erasures leave.")
ALERTS = _counter("alerts_total", "Alerts published.", "status")
PREDICTIONS = _counter("predictions_total", "Predictions published.")
ERASURES = _counter("erasures_total", "Erasures carried out, on request or by age.", "kind")
SNAPSHOTS = _counter("snapshots_total", "Index snapshots saved, loaded or set aside.", "outcome")

# Drift. Counts add up across workers and over any window; the Prometheus rules turn them into shares.
VERDICTS = _counter("verdicts_total", "Analysts' verdicts.", "verdict")
DRIFT_REPORTS = _counter("drift_reports_total", "New reports compared with the training data.")
DRIFT_NO_PLACE = _counter("drift_no_place_total", "New reports with no place.")
DRIFT_BEHAVIOURS = _counter("drift_behaviours_total", "Behaviours on new reports.")
DRIFT_UNSEEN = _counter("drift_unseen_behaviours_total", "Behaviours on new reports that the model has never seen.")
DRIFT_SCORES = _counter("drift_top_scores_total", "Reports' best scores, by their decile at training.", "decile")
DRIFT_PROBABILITY = _counter(
    "drift_probability_total", "The sum of published predictions' probabilities of any charge."
)
DRIFT_REFERENCE = _gauge("drift_reference", "A figure of the training data, to compare new events with.", "figure")

# A counter that first appears above zero has no increase, so these start at zero.
for _metric, _values in (
    (RETRIES, ("kafka", "redis")),
    (ALERTS, ("raised", "retracted")),
    (ERASURES, ("report", "person", "booking")),
    (SNAPSHOTS, ("saved", "loaded", "set_aside")),
    (VERDICTS, ("linked", "unlinked", "unsure")),
    (DRIFT_SCORES, tuple(str(decile) for decile in range(1, 11))),
):
    for _value in _values:
        _metric.labels(_value)


def show_model(kind: Literal["linkage", "risk"], version: str) -> None:
    """Names the model that this worker serves, in place of any earlier one of its kind."""
    MODEL.remove_by_labels({"kind": kind})
    MODEL.labels(kind, version).set(1)
