"""The choices that training a linkage model leaves to its user."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from caselink.engine.linkage.paper.options import AutoencoderOptions
from caselink.index.records import LATENT_WIDTH


class LinkageOptions(BaseModel):
    """The defaults suit labelled and unlabelled histories alike."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    seed: int = Field(0, ge=0, lt=2**63)
    alert_precision: float = Field(0.8, gt=0, lt=1, description="The share of alerts whose best candidate is linked.")
    alerts_per_day: float | None = Field(None, gt=0, description="A budget, which takes the place of the precision.")
    scorer: Literal["fusion", "paper"] = Field("fusion", description="`paper` is the latent distance alone.")
    network: AutoencoderOptions = AutoencoderOptions()

    @model_validator(mode="after")
    def _indexable(self) -> Self:
        if self.network.latent_depends_on_pair:
            raise ValueError("with concatenation a report has no latent of its own, so no index can hold it")
        if self.network.latent_width != LATENT_WIDTH:
            raise ValueError(f"the index holds latents of width {LATENT_WIDTH}")
        return self
