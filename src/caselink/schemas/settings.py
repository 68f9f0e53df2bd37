"""Settings: flags first, then `CASELINK_*` variables, then `caselink.toml`."""

import difflib
import os
import tomllib
from datetime import tzinfo
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote, urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FilePath,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from caselink.schemas.console import ConsoleSettings
from caselink.schemas.errors import CaselinkError

DAY_SECONDS = 86_400

_Upper = BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value)
_Lower = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class Settings(BaseModel):
    """Holds only what it is given. `load_settings` also reads the environment and the file."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True, allow_inf_nan=False)

    kafka: str | None = Field(None, description="Bootstrap servers, as HOST:PORT with commas.")
    redis: SecretStr | None = Field(None, description="A redis://, rediss:// or unix:// URL.")
    data: Path = Field(Path("caselink-data"), description="The folder for snapshots and the embedded databases.")
    zone: str = Field("UTC", description="The zone of times that carry no offset.")
    prefix: str = Field("", pattern=r"^[A-Za-z0-9._-]{0,100}$", description="Goes before topics, groups and keys.")
    top: int = Field(10, ge=1, le=100, description="How many candidates are kept for each report.")
    partitions: int = Field(12, ge=1, le=1000, description="The most workers that can share the scoring.")

    erasure_days: float = Field(30, gt=0, le=36_500, description="The time within which an erasure reaches all stores.")
    retention_days: float | None = Field(None, gt=0, description="Erase crimes and bookings older than this.")
    snapshot_minutes: float = Field(10, gt=0, description="The time between snapshots of a changing case base.")

    metrics_host: str = Field("127.0.0.1", description="The address that --metrics-port listens on.")
    log_level: Annotated[Literal["debug", "info", "warning", "error"], _Lower] = "info"

    kafka_tls: bool = Field(False, description="Use TLS. A CA file or a certificate turns it on too.")
    kafka_ca_file: FilePath | None = None
    kafka_certificate_file: FilePath | None = None
    kafka_key_file: FilePath | None = None
    kafka_sasl: Annotated[Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None, _Upper] = None
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None

    redis_password: SecretStr | None = None
    redis_ca_file: FilePath | None = None
    redis_certificate_file: FilePath | None = None
    redis_key_file: FilePath | None = None

    console: ConsoleSettings = ConsoleSettings()

    @field_validator("kafka", mode="before")
    @classmethod
    def _servers(cls, servers: object) -> object:
        if isinstance(servers, list):
            servers = ",".join(map(str, servers))
        if not isinstance(servers, str):
            return servers
        if "/" in servers or "@" in servers:
            raise ValueError("should be HOST:PORT, with no scheme or password; TLS and SASL have their own settings")
        for server in servers.split(","):
            if ":" in server.rpartition("]")[2] and not server.rpartition(":")[2].strip().isdecimal():
                raise ValueError("should be HOST:PORT, with a number for the port and commas between servers")
        return servers.replace(" ", "").strip(",") or None

    @field_validator("redis")
    @classmethod
    def _url(cls, url: SecretStr | None) -> SecretStr | None:
        if not url:
            return None
        try:
            parts = urlsplit(url.get_secret_value())
            if parts.scheme in ("redis", "rediss", "unix") and parts.port != 0:
                return url
        except ValueError:  # Its message can quote a password.
            pass
        raise ValueError("should be a URL such as redis://127.0.0.1:6379, with any password percent-encoded")

    @field_validator("data")
    @classmethod
    def _home(cls, folder: Path) -> Path:
        return folder.expanduser()

    @field_validator("zone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        try:
            ZoneInfo(zone)
        except (KeyError, ValueError, OSError):
            raise ValueError("is not a time zone, such as UTC or Europe/London") from None
        return zone

    @model_validator(mode="after")
    def _security_is_whole(self) -> Self:
        sasl = (self.kafka_sasl, self.kafka_username, self.kafka_password)
        if any(sasl) and not all(sasl):
            raise ValueError("kafka_sasl, kafka_username and kafka_password go together. Set all three, or none")
        over_tls = self.redis and self.redis.get_secret_value().startswith("rediss:")
        if self.redis and not over_tls and (self.redis_ca_file or self.redis_certificate_file):
            raise ValueError("Redis certificates are set, but the redis URL does not begin with rediss://")
        return self

    @property
    def tzinfo(self) -> tzinfo:
        """The configured zone."""
        return ZoneInfo(self.zone)

    @property
    def erasure_seconds(self) -> float:
        """`erasure_days`, in seconds."""
        return self.erasure_days * DAY_SECONDS

    def secrets(self) -> list[str]:
        """Everything that must never be shown."""
        held = (self.kafka_password, self.redis_password, self.console.oidc_client_secret)
        in_url = urlsplit(self.redis.get_secret_value()).password if self.redis else None
        return [secret.get_secret_value() for secret in held if secret] + ([in_url, unquote(in_url)] if in_url else [])


class _Sources(BaseSettings, Settings):
    model_config = SettingsConfigDict(env_prefix="CASELINK_", env_nested_delimiter="__", env_ignore_empty=True)

    @classmethod
    def settings_customise_sources(cls, settings_cls: Any, *_: Any, **sources: Any) -> tuple[Any, ...]:
        return sources["init_settings"], sources["env_settings"], _read_file


def load_settings(**flags: Any) -> Settings:
    """The settings in force. A flag of None was not given."""
    try:
        return _Sources(**{name: value for name, value in flags.items() if value is not None})
    except SettingsError as error:
        raise CaselinkError(f"A CASELINK_* variable can't be read: {error}. Write a list as JSON.") from None
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
    name = ".".join(map(str, first["loc"]))
    reason = first["msg"].removeprefix("Value error, ")
    if first["type"] == "extra_forbidden":
        known = [*Settings.model_fields, *(f"console.{field}" for field in ConsoleSettings.model_fields)]
        close = difflib.get_close_matches(name, known, n=1)
        reason = "there is no such setting" + (f"; the nearest is {close[0]}" if close else "")
    if not name:
        raise CaselinkError(f"{reason}.")
    variable = f"CASELINK_{name.replace('.', '__').upper()}"
    place = "as given" if flags.get(name) is not None else variable if os.environ.get(variable) else f"in {_file()}"
    raise CaselinkError(f"Setting {name} ({place}): {reason}.")


def _file() -> Path:
    return Path(os.environ.get("CASELINK_CONFIG") or "caselink.toml")


def _read_file() -> dict[str, Any]:
    path = _file()
    if not path.is_file():
        if os.environ.get("CASELINK_CONFIG"):
            raise CaselinkError(f"CASELINK_CONFIG names {path}, which is not a file.")
        return {}
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise CaselinkError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise CaselinkError(f"{path} is not valid TOML: {error}.") from None
