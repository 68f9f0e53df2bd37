"""A trained linkage model, ready to serve without torch."""

from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from caselink.engine.folder import Manifest, read_folder, write_folder
from caselink.engine.linkage.card import model_card
from caselink.engine.linkage.encode import Encoder
from caselink.engine.linkage.evidence import Weights
from caselink.engine.linkage.options import LinkageOptions
from caselink.engine.linkage.places import Frame
from caselink.engine.linkage.rescore import Calibration, Head
from caselink.engine.linkage.vocabulary import Terms, Vocabulary
from caselink.index.rough import RoughWeights
from caselink.schemas.events import PlaceKind

ENCODER, HEAD, TERMS = "encoder.onnx", "head.onnx", "vocabulary.json"


class Reference(BaseModel):
    """The training reports, for later ones to be compared with."""

    behaviours_per_report: float
    no_place_share: float
    top_score_deciles: list[float]


class Fitted(BaseModel):
    """The learned values that are not in a graph."""

    frame: Frame
    centroids: list[list[int]]
    rough: RoughWeights
    bounds: dict[str, tuple[float, float]]
    typical_pair: list[float]
    calibration: Calibration
    calibrated: bool
    threshold: float
    reference: Reference


class LinkageModel:
    """Holds no report, so one model can serve any number of case bases."""

    def __init__(self, manifest: Manifest, files: dict[str, bytes]) -> None:
        self.manifest = manifest
        self.options = LinkageOptions.model_validate(manifest.settings)
        self.fitted = Fitted.model_validate(manifest.fitted)
        self.vocabulary = Vocabulary(Terms.model_validate_json(files[TERMS]))
        self.encoder = Encoder(self.vocabulary, self.fitted.frame, files[ENCODER])
        self.head = Head(files[HEAD])
        self.weights = Weights.of(self.vocabulary.terms.shares, self.fitted.bounds)
        self.rough = self.fitted.rough.tables()
        self.centroids = np.array(self.fitted.centroids, np.float32)
        self.typical_pair = np.array(self.fitted.typical_pair, np.float32)
        self._files = files

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        """The model that `save` or `caselink train linkage` wrote."""
        return cls(*read_folder(Path(folder), "linkage"))

    def save(self, folder: Path | str) -> None:
        """Writes the model and its card, replacing a linkage model that is there."""
        write_folder(Path(folder), self.manifest, self._files, model_card(self.manifest))

    @property
    def version(self) -> str:
        return self.manifest.model_version

    @property
    def calibrated(self) -> bool:
        """Whether scores are true log-odds. Without enough labels they only rank."""
        return self.fitted.calibrated

    @property
    def threshold(self) -> float:
        """A candidate with at least this score raises an alert."""
        return self.fitted.threshold

    @property
    def place_kind(self) -> PlaceKind | None:
        return self.fitted.frame.kind
