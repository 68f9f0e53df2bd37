"""The autoencoder's settings. The defaults are the paper's."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class AutoencoderOptions(BaseModel):
    """The network's shape and how it is trained."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    layers: Literal["mlp", "cnn", "siren"] = "mlp"
    depth: Literal[1, 2, 4] = Field(2, description="Layers in the encoder, and again in the decoder.")
    fusion: Literal["decoder", "concatenation", "none"] = Field(
        "decoder", description="Where distance and time gap enter: after the first decoder layer, or at the input."
    )
    skip_connections: bool = False
    decoder: bool = Field(True, description="Without one, this is the naive Siamese network.")
    hidden_width: int = Field(128, ge=4, le=4096)
    latent_width: int = Field(8, ge=1, le=256)
    contrastive_weight: float = Field(1.0, ge=0)
    reconstruction_weight: float = Field(0.2, ge=0)
    margin: float = Field(5.0, gt=0)
    learning_rate: float = Field(0.001, gt=0, le=1)
    batch_size: int = Field(128, ge=1)
    epochs: int = Field(2, ge=1)

    @model_validator(mode="after")
    def _buildable(self) -> Self:
        if self.fusion == "decoder" and not self.decoder:
            raise ValueError("with no decoder, fusion must be concatenation or none")
        if self.skip_connections and (self.depth == 1 or not self.decoder):
            raise ValueError("skip connections need a decoder and a depth of 2 or 4")
        return self

    @property
    def latent_depends_on_pair(self) -> bool:
        """Whether a report's latent changes with the other report, so that no index can hold it."""
        return self.fusion == "concatenation"
