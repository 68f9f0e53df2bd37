"""One simulated history and its model, shared by the tests of linkage."""

from functools import cache

import numpy as np

from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.simulation import BURGLARY_BEHAVIOURS, simulate_reports
from caselink.engine.linkage.training import train_linkage
from caselink.engine.linkage.training.labels import Labels

HISTORY = 3_000


@cache
def reports():
    return list(simulate_reports(5_000, seed=7, behaviours=BURGLARY_BEHAVIOURS, no_place_share=0.02))


@cache
def model():
    return train_linkage(reports()[:HISTORY])


def changed(some, **fields):
    return [report.model_copy(update=fields) for report in some]


def replayed(linkage_model, everything, history, top=10, **search):
    """The new reports' matches, which of their candidates are truly linked, and which reports have a link at all."""
    linker, labels = Linker(linkage_model, **search), Labels(everything, ())
    linker.add(everything[:history])
    matches = linker.link(changed(everything[history:], offenders=[]), top)
    rows = np.arange(history, len(everything))
    return matches, labels.linked(rows[:, None], matches.arrivals), np.isin(rows, labels.links[:, 0])


def hit_rate(*arguments, **search):
    _, linked, queries = replayed(*arguments, **search)
    return linked[queries].any(axis=1).mean()
