"""What can be chosen about a risk model."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

Architecture = Literal[
    "ensemble",
    "combined",
    "trees",
    "logistic",
    "feed-forward",
    "lstm",
    "bilstm",
    "lstm-attention",
    "bilstm-attention",
    "quantum",
]
ARCHITECTURES: tuple[Architecture, ...] = get_args(Architecture)
READS_SUMMARY: tuple[Architecture, ...] = ("ensemble", "combined", "trees", "logistic")
READS_SEQUENCE = tuple(name for name in ARCHITECTURES if name == "combined" or name not in READS_SUMMARY)
WEIGHS_FEATURES: tuple[Architecture, ...] = ("lstm-attention", "bilstm-attention", "quantum")


class RiskOptions(BaseModel):
    """Settings of one training run. The same bookings and settings give the same model."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    architecture: Architecture = "ensemble"
    horizon_days: int = Field(730, ge=7, le=3650)
    seed: int = Field(0, ge=0, lt=2**31)
    quick: bool = Field(False, description="A fraction of the training, for demonstrations and tests.")
