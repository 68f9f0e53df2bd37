import lightgbm
import numpy as np
import pytest

from caselink.engine.graph import Graph
from caselink.engine.risk.learners.trees import to_graph
from caselink.engine.risk.scoring import sigmoid


def test_the_graph_gives_what_lightgbm_does_with_the_whole_horizon_seen():
    random = np.random.default_rng(0)
    columns = np.column_stack([random.normal(size=(2000, 2)), random.integers(3, size=2000), random.random(2000)])
    columns = columns.astype(np.float32)
    labels = [columns[:, 0] * columns[:, 2] + 3 * columns[:, 3] > 2, columns[:, 1] > 1, np.zeros(2000)]
    settings = {"objective": "binary", "num_leaves": 6, "verbose": -1, "num_threads": 1}
    forests = [lightgbm.train(settings, lightgbm.Dataset(columns, label), 15) for label in labels]
    assert forests[0].feature_importance()[3] > 0
    priors = [0.5, -1.0, 0.0]
    (served,) = Graph(to_graph(forests, priors, 3))(summary=columns[:, :3])
    columns[:, 3] = 1
    expected = np.column_stack([forest.predict(columns, raw_score=True) for forest in forests]) + priors
    assert served == pytest.approx(sigmoid(expected), abs=1e-5)
