"""Gradient-boosted trees: grown by LightGBM, and served as an ONNX graph like every other model."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import lightgbm
import numpy as np
from onnx import TensorProto, helper

from caselink.engine.risk.examples import Examples
from caselink.engine.risk.options import RiskOptions

_ROUNDS = 120
_QUICK_ROUNDS = 20
_SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.08,
    "num_leaves": 8,
    "min_data_in_leaf": 200,
    "feature_fraction": 0.4,
    "lambda_l2": 30,
    "max_bin": 63,
    "extra_trees": True,
    "feature_pre_filter": False,
    "deterministic": True,
    "force_row_wise": True,
    "num_threads": 1,
    "verbose": -1,
}


def fit_trees(examples: Examples, options: RiskOptions, advance: Callable[[float], None]) -> bytes:
    """An ONNX graph of one forest for each question. `advance` is told the share of the work done."""
    # How much of the horizon was seen is one more column, so recent bookings teach too. Serving asks about all of it.
    columns = np.column_stack([examples.inputs["summary"], examples.seen.astype(np.float32)])
    settings = {**_SETTINGS, "seed": options.seed}
    table = lightgbm.Dataset(columns, params=settings).construct()
    forests = []
    priors = []
    for question, wait in enumerate(examples.wait.T):
        # The trees start from the share charged within as long as was seen, and learn only who departs from it.
        whole = np.sort(wait[examples.seen == 1])
        share = (np.searchsorted(whole, examples.seen, side="right") + 0.5) / (len(whole) + 1)
        start = np.log(share / (1 - share))
        table.set_label(np.isfinite(wait))
        table.set_init_score(start)
        priors.append(float(start.max()))
        forests.append(lightgbm.train(settings, table, _QUICK_ROUNDS if options.quick else _ROUNDS))
        advance((question + 1) / 4)
    return to_graph(forests, priors, columns.shape[1] - 1)


def to_graph(forests: list[lightgbm.Booster], priors: list[float], width: int) -> bytes:
    """The forests' probabilities from a `summary` of `width` columns, with the column after those fixed at 1."""
    fields: dict[str, list[Any]] = defaultdict(list)

    def add(node: dict[str, Any], tree: int, root: int, question: int) -> int:
        while node.get("split_feature") == width:
            node = node["left_child" if node["threshold"] >= 1 else "right_child"]
        at, leaf = len(fields["nodes_nodeids"]), "split_feature" not in node
        for name, value in {
            "treeids": tree,
            "nodeids": at - root,
            "modes": "LEAF" if leaf else "BRANCH_LEQ",
            "featureids": node.get("split_feature", 0),
            "values": _round_down(node.get("threshold", 0)),
            "truenodeids": 0,
            "falsenodeids": 0,
        }.items():
            fields[f"nodes_{name}"].append(value)
        if leaf:
            target = {"treeids": tree, "nodeids": at - root, "ids": question, "weights": float(node["leaf_value"])}
            for name, value in target.items():
                fields[f"target_{name}"].append(value)
        else:
            fields["nodes_truenodeids"][at] = add(node["left_child"], tree, root, question)
            fields["nodes_falsenodeids"][at] = add(node["right_child"], tree, root, question)
        return at - root

    trees = [(question, tree) for question, forest in enumerate(forests) for tree in forest.dump_model()["tree_info"]]
    for number, (question, tree) in enumerate(trees):
        add(tree["tree_structure"], number, len(fields["nodes_nodeids"]), question)
    attributes: dict[str, Any] = {"domain": "ai.onnx.ml", "n_targets": len(forests), "base_values": priors, **fields}
    graph = helper.make_graph(
        [
            helper.make_node("TreeEnsembleRegressor", ["summary"], ["log_odds"], **attributes),
            helper.make_node("Sigmoid", ["log_odds"], ["probabilities"]),
        ],
        "trees",
        [helper.make_tensor_value_info("summary", TensorProto.FLOAT, ["batch", width])],
        [helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, ["batch", len(forests)])],
    )
    operators = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    content: bytes = helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()
    return content


def _round_down(threshold: float) -> float:
    """The float32 that splits float32 values as the float64 threshold does."""
    nearest = np.float32(threshold)
    return float(nearest if float(nearest) <= threshold else np.nextafter(nearest, np.float32(-np.inf)))
