"""Training a linkage model. This is the only part of linkage that imports torch."""

from caselink.engine.linkage.training.pipeline import train_linkage

__all__ = ["train_linkage"]
