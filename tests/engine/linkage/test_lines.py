import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from caselink.engine.linkage.lines import blocks, probability
from caselink.index.ids import spell


@given(st.lists(st.tuples(st.text(min_size=1), st.integers(-6_000_000, 6_000_000)), min_size=1), st.booleans())
def test_any_id_and_score_reads_back_as_json(candidates, calibrated):
    names, scores = [name for name, _ in candidates], np.array([[steps / 10_000 for _, steps in candidates]])
    [block] = blocks(names[:1], "v", spell(names), np.arange(len(names))[None], scores, calibrated)
    chances = probability(scores)[0] if calibrated else [None] * len(names)
    assert json.loads(block.text.tobytes()) == {
        "report_id": names[0],
        "model_version": "v",
        "candidates": [
            {"report_id": name, "score": score, "probability": chance}
            for name, score, chance in zip(names, scores[0], chances, strict=True)
        ],
    }
