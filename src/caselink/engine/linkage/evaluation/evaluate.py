"""`caselink evaluate linkage`, as one function."""

from collections.abc import Mapping, Sequence

from caselink.engine.linkage.evaluation.held_out import count_seen, feature_map_of, hold_out
from caselink.engine.linkage.evaluation.ranks import compare_ranks
from caselink.engine.linkage.evaluation.replay import replay
from caselink.engine.linkage.evaluation.summary import Evaluation, summarise
from caselink.engine.linkage.model import LinkageModel
from caselink.engine.linkage.paper.methods import METHODS, whole_model
from caselink.engine.linkage.paper.protocol import TooFewSeries, cross_validate
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import Report, Verdict
from caselink.schemas.progress import Progress, silent

_BASELINES = ("paper", "logistic")


def evaluate_linkage(
    model: LinkageModel,
    reports: Sequence[Report],
    *,
    history: Sequence[Report] | None = None,
    verdicts: Sequence[Verdict] = (),
    against: Mapping[str, LinkageModel | Mapping[str, Sequence[str]]] | None = None,
    protocol: bool = True,
    progress: Progress = silent,
) -> Evaluation:
    """Replays held-out reports, compares other models or rankings on the same ones, and runs the paper's protocol."""
    held = hold_out(model, reports, history, verdicts, progress)
    replayed = replay(held.model, held.history, held.new, verdicts, progress)
    evaluation = summarise(replayed)
    evaluation.model_version, evaluation.stand_in = model.version, held.stand_in
    evaluation.warnings[:0] = held.warnings

    for name, other in (against or {}).items():
        if isinstance(other, LinkageModel):
            ranks = replay(other, held.history, held.new, verdicts, progress).first_ranks
            if seen := count_seen(other, held.new):
                evaluation.warnings.append(f"{name} may have trained on {seen:,} of the replayed reports.")
        else:
            try:
                ranks = replayed.ranks_of(other)
            except CaselinkError as error:
                raise CaselinkError(f"{name}: {error}") from None
        evaluation.comparisons.append(compare_ranks(replayed, name, ranks))

    if protocol:
        methods = [whole_model("This model's settings", model.options), *(METHODS[name] for name in _BASELINES)]
        try:
            evaluation.protocol = cross_validate(
                [*held.history, *held.new], methods, feature_map_of(model), verdicts, model.options.seed, progress
            )
        except TooFewSeries as error:
            evaluation.warnings.append(str(error))
    return evaluation
