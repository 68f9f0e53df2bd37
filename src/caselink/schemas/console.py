"""The `[console]` table of the settings."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, IPvAnyNetwork, SecretStr, StringConstraints


class ConsoleSettings(BaseModel):
    """Where the console listens, who may use it, and what its map is drawn on."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    host: str = Field("127.0.0.1", description="The address to listen on. Any but loopback needs OIDC or a proxy.")
    port: int = Field(8642, ge=0, le=65535, description="The port to listen on. 0 picks a free one.")
    public_url: HttpUrl | None = Field(None, description="The address that analysts open, with OIDC or a proxy.")

    sign_in: Literal["token", "oidc", "proxy"] = Field("token", description="How the console learns who is calling.")
    person_lookups: bool = Field(False, description="Let whoever holds the start-up token look up people.")
    analyst_role: str = Field("caselink-analyst", description="The role that may see reports and record verdicts.")
    person_role: str = Field("caselink-person-lookup", description="The role that may look up a person's prediction.")

    oidc_issuer: HttpUrl | None = Field(None, description="The OpenID Connect provider.")
    oidc_client_id: str | None = Field(None, description="The console's client id at the provider.")
    oidc_client_secret: SecretStr | None = Field(None, description="The console's client secret at the provider.")
    oidc_scope: str = Field("openid profile email", description="The scopes to ask for.")
    oidc_roles_claim: str = Field("roles", description="The ID token's claim that lists roles; dots reach inside it.")

    trusted_proxies: list[IPvAnyNetwork] = Field([], description="The only addresses whose headers are believed.")
    proxy_user_header: str = Field("X-Forwarded-User", description="The header in which the proxy names the user.")
    proxy_roles_header: str = Field("X-Forwarded-Groups", description="The header that lists roles, with commas.")

    tile_url: Annotated[str, StringConstraints(pattern=r"^https?://[\w.:\[\]-]+/\S*\{z\}\S*$")] | None = Field(
        None, description="A tile server, as https://HOST/{z}/{x}/{y}.png. It learns where the crimes are."
    )
    tile_credit: str = Field("", description="The credit that the tile server asks for.")
    base_map: Path | None = Field(None, description="A GeoJSON file of streets or boundaries to draw under the crimes.")
