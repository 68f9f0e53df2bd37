"""Every method that the paper compares, and caselink's own, as ways to score a fold's pairs."""

from functools import partial
from typing import Any

import numpy as np
import torch
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from caselink.engine.linkage.autoencoder import dense_pairs
from caselink.engine.linkage.evaluation.replay import without_offenders
from caselink.engine.linkage.linker import Linker
from caselink.engine.linkage.options import LinkageOptions
from caselink.engine.linkage.paper.options import AutoencoderOptions
from caselink.engine.linkage.paper.protocol import Fold, Method
from caselink.engine.linkage.paper.score import hybrid_distance
from caselink.engine.linkage.retrieve import EXHAUSTIVE
from caselink.engine.linkage.training import train_linkage
from caselink.engine.linkage.training.encoder import geo_time, train_autoencoder
from caselink.schemas.progress import silent

_AT_ONCE = 1024
_MOST_LINKS = 20_000


def whole_model(title: str, options: LinkageOptions) -> Method:
    """A model as `caselink train linkage` makes it, run over every pair of the fold."""
    return Method(title, partial(_whole_model, options))


def _whole_model(options: LinkageOptions, fold: Fold) -> np.ndarray:
    options = options.model_copy(update={"seed": fold.seed})
    model = train_linkage(fold.train, feature_map=fold.feature_map, verdicts=fold.verdicts, options=options)
    count = len(fold.test)
    linker = Linker(model, reach=EXHAUSTIVE, shortlist=count)
    table = np.full((count, count + 1), -1e9, np.float32)  # The last column takes the pads.
    tested = without_offenders(fold.test)
    for start in range(0, count, _AT_ONCE // 4):
        batch = tested[start : start + _AT_ONCE // 4]
        matches = linker.link(batch, top=start + len(batch))
        np.put_along_axis(table[start : start + len(batch)], matches.arrivals, matches.scores, axis=1)
    return table[tuple(fold.pairs.T)]


def _siamese(options: AutoencoderOptions, fold: Fold) -> np.ndarray:
    """Minus the latent distance. The paper's score ranks the same, but far pairs would all round to zero."""
    train, test = fold.behaviours
    network = train_autoencoder(fold.train, train, fold.frame, fold.labels, options, silent)
    with torch.no_grad():
        if not options.latent_depends_on_pair:
            return _nearness(network.encoder(torch.as_tensor(test.toarray(), dtype=torch.float32)).numpy(), fold.pairs)
        batches = (slice(start, start + _AT_ONCE) for start in range(0, len(fold.pairs), _AT_ONCE))
        latents = (network.levels(*dense_pairs(test, fold.pairs[rows], fold.geo_time[rows]))[-1] for rows in batches)
        return -torch.cat([hybrid_distance(*both.chunk(2)) for both in latents]).numpy()


def _principal_components(fold: Fold) -> np.ndarray:
    train, test = (matrix.astype(np.float64) for matrix in fold.behaviours)
    mean = train.mean(axis=0)
    axes = np.linalg.eigh((train.T @ train).toarray() / train.shape[0] - np.outer(mean, mean))[1]
    return _nearness(test @ axes[:, -AutoencoderOptions().latent_width :], fold.pairs)


def _nearness(latents: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    distances: np.ndarray = hybrid_distance(latents[pairs[:, 0]], latents[pairs[:, 1]])
    return -distances


def _logistic(columns: int, fold: Fold) -> np.ndarray:
    """On the first `columns` of: Jaccard similarity, log distance and log time gap."""
    train, test = fold.behaviours
    links = fold.labels.links[-_MOST_LINKS:]
    pairs = np.r_[links, np.random.default_rng(fold.seed).integers(len(fold.train), size=(5 * len(links), 2))]
    evidence = np.column_stack([_jaccard(train, pairs), geo_time(fold.train, fold.frame, pairs)])
    regression = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), LogisticRegression())
    regression.fit(evidence[:, :columns], fold.labels.linked(*pairs.T))
    evidence = np.column_stack([_jaccard(test, fold.pairs), fold.geo_time])
    scores: np.ndarray = regression.decision_function(evidence[:, :columns])
    return scores


def _jaccard(behaviours: sparse.csr_array, pairs: np.ndarray) -> np.ndarray:
    shared = behaviours[pairs[:, 0]].multiply(behaviours[pairs[:, 1]]).sum(axis=1)
    return shared / np.maximum(behaviours.sum(axis=1)[pairs].sum(axis=1) - shared, 1)


def _network(title: str, mapped: bool = False, **changes: Any) -> Method:
    return Method(title, partial(_siamese, AutoencoderOptions(**changes)), mapped)


METHODS = {
    "paper": _network("The paper's autoencoder", mapped=True),
    "naive": _network("Naive Siamese", mapped=True, decoder=False, fusion="concatenation"),
    "logistic": Method("Logistic regression", partial(_logistic, 3)),
    "paper-behaviours": _network("The autoencoder, behaviours only", fusion="none"),
    "logistic-behaviours": Method("Logistic regression, behaviours only", partial(_logistic, 1), mapped=False),
    "pca": Method("PCA, behaviours only", _principal_components, mapped=False),
    "paper-no-map": _network("The paper's autoencoder, no map"),
    "concatenation": _network("MLP, concatenation", fusion="concatenation"),
    "skip": _network("MLP, skip connections", skip_connections=True),
    "cnn": _network("1-D CNN", layers="cnn"),
    "cnn-concatenation": _network("1-D CNN, concatenation", layers="cnn", fusion="concatenation"),
    "siren": _network("SIREN", layers="siren"),
    "siren-concatenation": _network("SIREN, concatenation", layers="siren", fusion="concatenation"),
    "depth-1": _network("MLP, 1+1 layers", depth=1),
    "depth-4": _network("MLP, 4+4 layers", depth=4),
    "caselink": whole_model("caselink's default", LinkageOptions()),
}
"""By the name that selects each."""
