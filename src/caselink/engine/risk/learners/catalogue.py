"""Each architecture's name to its learners."""

from collections.abc import Callable
from functools import partial

from torch import nn

from caselink.engine.risk.examples import Examples
from caselink.engine.risk.learners.networks import Recipe, fit_network
from caselink.engine.risk.learners.paper import FeedForward, OneEach, Recurrent
from caselink.engine.risk.learners.quantum import Quantum
from caselink.engine.risk.learners.summary import PERIODS, Combined, Hazards, Logistic
from caselink.engine.risk.learners.trees import fit_trees
from caselink.engine.risk.options import Architecture, RiskOptions
from caselink.schemas.progress import Progress


def fit_graphs(examples: Examples, options: RiskOptions, progress: Progress, stage: str) -> dict[str, bytes]:
    """The model's files by name."""
    learners: dict[str, Callable[[Examples, RiskOptions, Callable[[float], None]], bytes]] = {}
    if options.architecture != "trees":
        learners["network.onnx"] = partial(fit_network, _recipe(options.architecture, examples))
    if options.architecture in ("trees", "ensemble"):
        learners["trees.onnx"] = fit_trees

    def advance(finished: int, share: float) -> None:
        progress(stage, round(100 * (finished + share) / len(learners)), 100)

    advance(0, 0)
    return {name: fit(examples, options, partial(advance, i)) for i, (name, fit) in enumerate(learners.items())}


def _recipe(architecture: Architecture, examples: Examples) -> Recipe:
    width = {name: values.shape[-1] for name, values in examples.inputs.items()}
    hazards = partial(Recipe, learning_rate=0.01, passes=6, weight_decay=0.3, periods=PERIODS)
    make: Callable[[], nn.Module]
    match architecture:
        case "ensemble":
            return hazards(partial(Hazards, width["summary"]), copies=4)
        case "combined":
            return hazards(partial(Combined, width["summary"], width["sequence"]))
        case "logistic":
            return Recipe(Logistic, learning_rate=0.05, passes=4)
        case "feed-forward":
            make = partial(FeedForward, width["sequence"])
        case "quantum":
            make = partial(Quantum, width["sequence"])
        case _:
            both_ways, attention = architecture.startswith("bi"), architecture.endswith("attention")
            make = partial(Recurrent, width["sequence"], both_ways=both_ways, attention=attention)
    return Recipe(partial(OneEach, make), learning_rate=0.001, passes=6, batch=256, fewest_steps=1200)
