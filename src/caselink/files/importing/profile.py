"""A profile: which of an export's columns mean what."""

import io
import tomllib
import zoneinfo
from collections import Counter
from importlib.resources import files
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from caselink.files.grids import open_text
from caselink.files.importing import sensitive
from caselink.files.tables import UTF8
from caselink.schemas.errors import CaselinkError

_BUILT_IN = files(__package__) / "profiles"
BUILT_IN = tuple(sorted(entry.name.removesuffix(".toml") for entry in _BUILT_IN.iterdir()))


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _keyword(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _zone(name: str) -> str:
    try:
        zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f'"{name}" is not a time zone. Give one such as "Europe/London" or "UTC"') from None
    return name


def codec(name: str) -> str:
    """The codec that reads this encoding. UTF-8's skips a byte-order mark."""
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError):
        raise ValueError(f'"{name}" is not an encoding. Give one such as "cp1252" or "utf-16"') from None
    return UTF8 if name.lower() in ("utf-8", "utf8") else name


def _beside_profile(path: Path, info: ValidationInfo) -> Path:
    return (info.context or Path()) / path


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed)]
When = Annotated[Names, Field(min_length=1, max_length=2)]
"""A date column, or a date column and a time column."""
Digits = Annotated[int, Field(ge=1, le=64)]
Separator = Annotated[str, Field(min_length=1)]
DateOrder = Annotated[Literal["day-first", "month-first"], BeforeValidator(_keyword)]
Precision = Annotated[Literal["month", "day", "time"], BeforeValidator(_keyword)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class Place(_Section):
    """Degrees, or a grid's coordinates."""

    lat: Name | None = None
    lon: Name | None = None
    x: Name | None = None
    y: Name | None = None
    epsg: int | None = None
    decimal: Literal[".", ","] | None = None
    within: tuple[float, float, float, float] | None = None
    stand_in_when: dict[Name, Names] = {}
    stand_in_points: tuple[tuple[float, float], ...] = ()

    @model_validator(mode="after")
    def _one_pair(self) -> Self:
        if {name for name in ("lat", "lon", "x", "y") if getattr(self, name)} not in ({"lat", "lon"}, {"x", "y"}):
            raise ValueError("give lat and lon, or x and y")
        if self.epsg is not None and self.lat:
            raise ValueError("epsg goes with x and y; lat and lon are WGS 84")
        if self.within and not (self.within[0] < self.within[2] and self.within[1] < self.within[3]):
            raise ValueError("within is [south, west, north, east]")
        return self

    @property
    def pair(self) -> tuple[str, str]:
        """The two columns: lat and lon, or x and y."""
        return str(self.lat or self.x), str(self.lon or self.y)


class Behaviours(_Section):
    """A column of categories or, with a separator, of several codes."""

    column: Name
    prefix: Name | None = None
    separator: Separator | None = None
    digits: Digits | None = None
    names: Names = ()
    codes: Annotated[Path, AfterValidator(_beside_profile)] | None = None
    sensitive: Names = ()
    ignore: Names = ()


class Labels(_Section):
    """A column of known offenders' ids."""

    column: Name
    separator: Separator | None = None


class _Export(_Section):
    zone: Annotated[Name, AfterValidator(_zone)]
    date_order: DateOrder | None = None
    encoding: Annotated[str, AfterValidator(codec)] = UTF8
    optional: Names = ()


class ReportProfile(_Export):
    """An export with a row for each report."""

    kind: Literal["reports"] = "reports"
    id: Name | None = None
    id_digits: Digits | None = None
    incident: Name | None = None
    occurred_from: When
    occurred_to: When | None = None
    reported_at: When | None = None
    precision: Precision | None = None
    place: Place | None = None
    behaviours: Annotated[tuple[Behaviours, ...], BeforeValidator(_listed)] = ()
    yes_no: Names = ()
    labels: Annotated[tuple[Labels, ...], BeforeValidator(_listed)] = ()
    details: dict[Name, Name] = {}
    allow: Names = ()
    groups: dict[Name, Names] = {}

    @model_validator(mode="before")
    @classmethod
    def _details_may_be_a_list(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if isinstance(details := fields.get("details"), list):
            return fields | {"details": {str(column): column for column in details}}
        return fields

    @model_validator(mode="after")
    def _no_outcomes(self) -> Self:
        for column in (*(block.column for block in self.behaviours), *self.yes_no):
            if sensitive.is_outcome(column):
                raise ValueError(
                    f'"{column}" is a case outcome. It is not known when a report arrives, so it can\'t be a'
                    " behaviour. Remove it, or list it under details"
                )
        return self

    @model_validator(mode="after")
    def _one_group_each(self) -> Self:
        for behaviour, count in Counter(chain.from_iterable(self.groups.values())).most_common(1):
            if count > 1:
                raise ValueError(f'groups: "{behaviour}" is listed {count} times, and a behaviour has one group')
        return self

    @property
    def feature_map(self) -> dict[str, str]:
        """Each grouped behaviour's group."""
        return {behaviour: group for group, behaviours in self.groups.items() for behaviour in behaviours}

    @property
    def columns(self) -> list[str]:
        """Every column that the profile names."""
        named = [self.id, self.incident, *self.occurred_from, *(self.occurred_to or ()), *(self.reported_at or ())]
        if self.place:
            named += [*self.place.pair, *self.place.stand_in_when]
        named += [name for block in self.behaviours for name in (block.column, *block.names)]
        named += [*self.yes_no, *(labels.column for labels in self.labels), *self.details.values()]
        return list(dict.fromkeys(filter(None, named)))


class BookingProfile(_Export):
    """An export with a row for each charge."""

    kind: Literal["bookings"] = "bookings"
    person_id: Name
    booking_id: Name | None = None
    booked_at: When
    age: Name | None = None
    level: Name
    levels: dict[Name, Annotated[int, Field(ge=1, le=3)]] = {}
    category: Name
    code: Name | None = None
    race: Name | None = None
    sex: Name | None = None

    @property
    def columns(self) -> list[str]:
        """Every column that the profile names."""
        named = (self.person_id, self.booking_id, *self.booked_at, self.age, self.level, self.category)
        return list(dict.fromkeys(filter(None, (*named, self.code, self.race, self.sex))))


Profile = ReportProfile | BookingProfile


def built_in_text(name: str) -> str:
    """A built-in profile's TOML."""
    if name.lower() not in BUILT_IN:
        raise CaselinkError(f'"{name}" is not a built-in profile. Those are {", ".join(BUILT_IN)}.')
    return (_BUILT_IN / f"{name.lower()}.toml").read_text(encoding="utf-8")


def load_profile(source: str | Path) -> Profile:
    """A built-in profile by its name, or a TOML file."""
    if isinstance(source, str) and source.lower() in BUILT_IN:
        return parse_profile(built_in_text(source), Path(source))
    if not (path := Path(source)).is_file():
        raise CaselinkError(
            f'"{source}" is neither a file nor a built-in profile ({", ".join(BUILT_IN)}).'
            " `caselink profile draft EXPORT` drafts one."
        )
    with open_text(path, UTF8) as file:
        return parse_profile(file.read(), path)


def parse_profile(text: str, path: Path) -> Profile:
    """The profile in `text`. Code lists are looked for beside `path`."""
    try:
        fields = tomllib.loads("\n".join(text.splitlines()))
    except tomllib.TOMLDecodeError as error:
        raise CaselinkError(f"{path} is not valid TOML: {error}.") from None
    if "extends" in fields:
        fields = tomllib.loads(built_in_text(str(fields.pop("extends")))) | fields
    kind = fields["kind"] = _keyword(fields.get("kind", "reports"))
    if kind not in ("reports", "bookings"):
        raise CaselinkError(f'{path}: kind: should be "reports" or "bookings".')
    try:
        return (ReportProfile if kind == "reports" else BookingProfile).model_validate(fields, context=path.parent)
    except ValidationError as error:
        raise CaselinkError(f"{path}: " + "; ".join(_describe(fault) for fault in error.errors()) + ".") from None


def _describe(fault: Any) -> str:
    reasons = {"missing": "is missing", "extra_forbidden": "is not a key that a profile has there"}
    reason = reasons.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
    return f"{key}: {reason}" if key else reason
