"""What each retrieval channel and each kind of evidence adds, on the last 40% of a labelled history.

python -m benchmarks.ablation HISTORY [--map FILE]
"""

import argparse
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from caselink.api import LinkageModel, Linker, read_feature_map, read_reports, train_linkage
from caselink.engine.linkage import retrieve
from caselink.engine.linkage.evidence import FEATURES
from caselink.engine.linkage.training.labels import Labels
from caselink.index.casebase import Reach

SEARCHES: dict[str, dict[str, Any]] = {
    "everything (the default)": {},
    "the head over every earlier report": {"reach": retrieve.EXHAUSTIVE, "shortlist": None},
    "no place-and-time channel": {"reach": Reach(cells=(0,) * 5)},
    "no time channel": {"reach": Reach(time=16)},  # The nearest few also give the rate of crime.
    "no rare-behaviour channel": {"reach": Reach(rare=0)},
    "no latent channel": {"reach": Reach(latent=0)},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path)
    parser.add_argument("--map", type=Path)
    arguments = parser.parse_args()
    reports, groups = read_reports(arguments.history), arguments.map and read_feature_map(arguments.map)
    split, labels = len(reports) * 6 // 10, Labels(reports, ())
    queries = np.unique(labels.links[labels.links[:, 0] >= split, 0])

    def show(name: str, model: LinkageModel, **search: Any) -> None:
        linker = Linker(model, **{key: value or len(reports) for key, value in search.items()})
        linker.add([*reports[:split], *(report.model_copy(update={"offenders": []}) for report in reports[split:])])
        linked = labels.linked(
            queries[:, None], linker.match([reports[row].report_id for row in queries], 100).arrivals
        )
        print(f"| {name} | " + " | ".join(f"{linked[:, :top].any(axis=1).mean():.3f}" for top in (1, 10, 100)) + " |")

    print(f"{len(queries):,} queries\n\n| with | hit@1 | hit@10 | hit@100 |\n|---|---|---|---|")
    model = train_linkage(reports[:split], feature_map=groups)
    for name, search in SEARCHES.items():
        show(name, model, **search)

    compare = retrieve.compare
    for kind in dict.fromkeys(FEATURES.values()):
        kept = np.array([other != kind for other in FEATURES.values()], np.float32)
        with patch.object(retrieve, "compare", lambda *pairs, kept=kept: compare(*pairs) * kept):
            show(f"no {kind.replace('_', ' ')} evidence", train_linkage(reports[:split], feature_map=groups))


if __name__ == "__main__":
    main()
