"""A profile drafted from an export's header and cells, for the user to check."""

import json
import re
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import polars as pl

from caselink.files.grids import LIST_SEPARATOR
from caselink.files.importing import cells, moments, sensitive
from caselink.files.importing.behaviours import NO, YES, answers
from caselink.files.importing.bookings import level_keys
from caselink.files.importing.profile import BUILT_IN, Behaviours, ReportProfile, built_in_text, load_profile
from caselink.files.tables import FAULT, ROW, UTF8, Table, header_key, read_table
from caselink.schemas.progress import Progress, silent

_NUMBER = r"(?:id|no|nr|num|number|ref|reference|urn)"
_END, _REPORTED = r"\b(?:to|end|until|latest|last)\b", r"\b(?:report\w*|rptd?|recorded|created|received)\b"
_NOT_OCCURRENCE = rf"{_END}|{_REPORTED}|\b(?:updat\w+|modified|edit\w*|birth|dob|export\w*)\b"
_DATE = r"date|\b(?:dt|when|month|time|timestamp|occ\w*|committed|from|start|at|on)\b"
_TIME = r"\b(?:time|tm)\b"
_METHOD = r"\b(?:mo|mocodes?|modus|method|behaviou?rs?|entry|exit|tools?|weapons?|target|property|bias|motive)\b"
_KIND = r"\b(?:offen[cs]e|ofns|crime|crm|premis\w*|prem|category|type|scene|iucr|ucr|nibrs|location desc\w*)\b"
_ADDRESS = r"\b(?:address|street|block|location|area|district|borough|beat|precinct|neighbou?rhood|town|city)\b"
_FREE_TEXT = r"\b(?:narrative|notes?|comments?|remarks?|summary|synopsis|first|last|surname|phone|email)\b"
_PERSON = r"\b(?:vic|vict|victim|susp|suspect|offender|officer|complainant|witness)\b"
_LEVELS = {"felony": 1, "f": 1, "misdemeanor": 2, "misdemeanour": 2, "m": 2, "traffic": 3, "criminal traffic": 3}
_BLOCK = "\n[[behaviours]]"
_MOST_CATEGORIES = 1_000
_CLOCK_DATES = date(1904, 1, 2)  # A workbook dates its bare times no later than this.


@dataclass
class _Draft:
    frame: pl.DataFrame
    free: list[str]
    """The columns that nothing has claimed yet."""
    lines: list[str] = field(default_factory=list)

    def matching(self, pattern: str, unless: str = r"^$") -> list[str]:
        named = ((column, sensitive.words(column)) for column in self.free)
        return [column for column, words in named if re.search(pattern, words) and not re.search(unless, words)]

    def take(self, *candidates: str) -> str | None:
        if candidates:
            self.free.remove(candidates[0])
        return candidates[0] if candidates else None

    def values(self, column: str) -> pl.Series:
        return self.frame[column].drop_nulls().unique()

    def set(self, key: str, value: object, comment: str = "", *, needed: bool = False) -> None:
        """A key that is needed and has no value is left commented, so that importing stops and asks for it."""
        if value:
            self.lines.append(f"{key} = {_toml(value)}{f'  # {comment}' if comment else ''}")
        elif needed:
            self.lines.append(f'# {key} = ""  # FILL IN: {comment or "no such column was recognised"}.')


def draft_profile(
    export: Path,
    *,
    zone: str | None = None,
    codes: str | None = None,
    encoding: str = UTF8,
    progress: Progress = silent,
) -> str:
    """TOML: the built-in profile if one fits the header, and otherwise a guess at each column.

    `codes` is the path, as the profile should give it, of a code list for the first column of behaviours.
    """
    table = read_table(export, encoding=encoding, progress=progress)
    text = _fitting_built_in(table, zone) or _guess(table, zone, has_code_list=bool(codes))
    if codes:
        text = text.replace(_BLOCK, f"{_BLOCK}\ncodes = {_toml(codes)}", 1)
    return text if encoding == UTF8 else f"encoding = {_toml(encoding)}\n{text}"


def _fitting_built_in(table: Table, zone: str | None) -> str | None:
    keys = set(map(header_key, table.header))
    for name in BUILT_IN:
        profile = load_profile(name)
        if keys >= {header_key(column) for column in profile.columns if column not in profile.optional}:
            return built_in_text(name).replace(_toml(profile.zone), _toml(zone or profile.zone), 1)
    return None


def _guess(table: Table, zone: str | None, has_code_list: bool) -> str:
    frame = table.cells.filter(pl.col(FAULT).is_null()).drop(ROW, FAULT)
    private = [column for column in frame.columns if sensitive.is_sensitive(column)]
    outcomes = [column for column in frame.columns if sensitive.is_outcome(column)]
    draft = _Draft(frame, [column for column in frame.columns if column not in private + outcomes])
    draft.set("zone", zone or "UTC", "" if zone else 'CHECK: the zone of the times, such as "Europe/London".')
    if draft.matching(r"\b(?:booking|booked)\b") and draft.matching(r"\b(?:charges?|level|degree)\b"):
        _draft_bookings(draft)
    else:
        _draft_reports(draft, has_code_list)
    unused = {"Kept out as sensitive": private, "Case outcomes, never behaviours": outcomes, "Dropped": draft.free}
    draft.lines += [f"\n# {why}: {_toml(columns)}" for why, columns in unused.items() if columns]
    return "# A draft: check each line against the export.\n" + "\n".join(draft.lines) + "\n"


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _draft_reports(draft: _Draft, has_code_list: bool) -> None:
    ids = draft.matching(rf"^(?:(?:report|crime|record|cmplnt|complaint|offen[cs]e|dr) ?)?{_NUMBER}$")
    incidents = draft.matching(rf"^(?:incident|case|event|occurrence) ?{_NUMBER}$")
    draft.set("id", draft.take(*ids, *incidents))
    draft.set("incident", draft.take(*incidents) if ids else None)
    times = {
        "reported_at": _when(draft, _REPORTED, _END),
        "occurred_from": _when(draft, r"\b(?:occ\w*|fr|from|start|committed)\b", _NOT_OCCURRENCE)
        or _when(draft, "", _NOT_OCCURRENCE),
        "occurred_to": _when(draft, _END, r"\b(?:updat\w+|modified|edit\w*)\b"),
    }
    times["occurred_from"] = times["occurred_from"] or times["reported_at"]
    for key in ("occurred_from", "occurred_to", "reported_at"):
        draft.set(key, times[key], needed=key == "occurred_from")
    _date_order(draft, [columns[0] for columns in times.values() if columns])
    if len(occurred := times["occurred_from"]) == 1 and moments.split(draft.values(occurred[0]))["seconds"].max():
        draft.set("precision", "time")

    place = _Draft(draft.frame, draft.free, ["\n[place]"])
    _draft_place(place)
    offenders = draft.take(*draft.matching(rf"^(?:offenders?|series|(?:offender|suspect|series) ?{_NUMBER}s?)$"))
    draft.set("yes_no", [draft.take(column) for column in draft.matching("") if _is_yes_no(draft, column)])
    blocks = _Draft(draft.frame, draft.free)
    described = _draft_behaviours(blocks, has_code_list)
    addresses = [draft.take(column) for column in draft.matching(_ADDRESS, f"{_PERSON}|{_FREE_TEXT}")]
    draft.set("details", described + addresses)
    draft.lines += (place.lines if len(place.lines) > 1 else ["\n# No coordinates were recognised."]) + blocks.lines
    if offenders:
        draft.lines.append("\n[[labels]]  # CHECK: reports that share a value are taken as one offender's.")
        draft.set("column", offenders)
        draft.set("separator", _separator(draft.values(offenders), ";|"))


def _when(draft: _Draft, pattern: str, unless: str) -> list[str]:
    """A column that holds dates, and one of times if the dates have none."""
    for column in draft.matching(f"(?=.*(?:{_DATE}|{_REPORTED}|{_END})).*(?:{pattern})", unless):
        parts = moments.split(draft.values(column))
        if 2 * parts["day_first"].fill_null(parts["month_first"]).gt(_CLOCK_DATES).sum() > parts.height:
            draft.take(column)
            clock = (
                None if parts["seconds"].max() else draft.take(*draft.matching(f"(?=.*{_TIME}).*(?:{pattern})", unless))
            )
            if not clock and not parts["seconds"].max() and unless == _NOT_OCCURRENCE:
                clock = draft.take(*draft.matching(_TIME, unless))
            return [column, clock] if clock else [column]
    return []


def _date_order(draft: _Draft, columns: list[str]) -> None:
    if not columns:
        return
    parts = moments.split(pl.concat([draft.values(column).alias("") for column in columns]))
    orders = [order for order in ("day-first", "month-first") if moments.proves(parts, order).any()]
    if len(orders) == 1:
        draft.set("date_order", orders[0], "Some dates are real in this order alone.")
    elif (parts["day_first"] != parts["month_first"]).any():
        draft.set("date_order", None, '"day-first" or "month-first"; the dates don\'t settle it', needed=True)


def _draft_place(draft: _Draft) -> None:
    lat, lon = (
        draft.matching(r"\b(?:lat|latitude)\b", r"\blon"),
        draft.matching(r"\b(?:lon|lng|long|longitude)$", r"\blat"),
    )
    x, y = (
        draft.matching(rf"^(?:\w+ )?{axis}(?: coord\w*(?: cd)?)?$") for axis in ("(?:x|eastings?)", "(?:y|northings?)")
    )
    if x and y and not (lat and lon):
        sizes = draft.values(x[0]).str.replace(",", ".").cast(pl.Float64, strict=False).abs()
        if not (sizes <= 180).all() or not sizes.count():
            draft.set("x", draft.take(*x))
            draft.set("y", draft.take(*y))
            draft.set("epsg", None, "the grid's EPSG code, such as 27700. Without it x and y are metres", needed=True)
            return
        lat, lon = y, x
    if lat and lon:
        draft.set("lat", draft.take(*lat))
        draft.set("lon", draft.take(*lon))


def _is_yes_no(draft: _Draft, column: str) -> bool:
    given = answers(draft.values(column)).drop_nulls()
    return bool(given.is_in(YES).any() and given.is_in(YES + NO).all())


def _separator(values: pl.Series, marks: str) -> str | None:
    if values.str.contains(LIST_SEPARATOR, literal=True).any():
        return None
    if values.str.contains(r"^\d+( +\d+)+$").any():
        return " "
    return next((mark for mark in marks if values.str.contains(mark, literal=True).any()), None)


def _draft_behaviours(draft: _Draft, has_code_list: bool) -> list[str]:
    """Writes a block for each column of methods or kinds, and returns the columns that describe them in words."""
    described, prefixes = [], set[str]()
    methods = draft.matching(_METHOD, rf"{_FREE_TEXT}|\b(?:value|amount|name)\b")
    kinds = draft.matching(_KIND, rf"{_FREE_TEXT}|{_PERSON}|\b(?:{_NUMBER}|date|time|name)\b")
    lists = draft.matching(r"^(?:mo|mo ?codes?|modus operandi|behaviou?rs)$")
    for column in dict.fromkeys(lists + methods + kinds):
        values = draft.values(column)
        is_list = column in methods and (_separator(values, ";|,") or values.str.contains(LIST_SEPARATOR).any())
        if column not in draft.free or not len(values) or (len(values) > _MOST_CATEGORIES and not is_list):
            continue
        draft.take(column)
        stem = re.sub(r" (?:cd|code|used)\b", "", sensitive.words(column))
        listed = has_code_list and not draft.lines
        draft.lines.append(_BLOCK)
        draft.set("column", column)
        if column not in lists[:1]:
            draft.set("prefix", prefix := sensitive.words(column) if stem in prefixes else stem)
            prefixes.add(prefix)
        draft.set("separator", _separator(values, ";|," if column in lists else ";|") if is_list else None)
        tokens = cells.codes(values.str.extract_all(r"[^\s;|,\x1e]+").explode(empty_as_null=False)).drop_nulls()
        if len(tokens) and tokens.str.contains(r"^\d+[A-Za-z]?$").all():
            known = _built_in_block(column, exactly=listed)
            draft.set("digits", known.digits if known else tokens.str.len_chars().max())
            draft.set("names", names := draft.take(*draft.matching(rf"^{stem}(?: cd| code)? (?:desc\w*|name|text)$")))
            described += [names] if names else []
            if known and known.sensitive:
                draft.set("sensitive", known.sensitive, "CHECK: another force's, for a column of this name.")
            elif not (names or listed):
                draft.set(
                    "codes", None, "a code list. Until codes have names, sensitive ones can't be told", needed=True
                )
        elif not is_list:
            described.append(column)
    return described


def _built_in_block(column: str, exactly: bool) -> Behaviours | None:
    """With no code list to judge by, a similar heading is reason enough to keep out a known force's sensitive codes."""
    key = str if exactly else header_key
    profiles = (profile for profile in map(load_profile, BUILT_IN) if isinstance(profile, ReportProfile))
    blocks = (block for profile in profiles for block in profile.behaviours)
    return next((block for block in blocks if key(block.column) == key(column)), None)


def _draft_bookings(draft: _Draft) -> None:
    draft.set("kind", "bookings")
    people = draft.matching(rf"^(?:person|inmate|defendant|arrestee|offender|subject|master) ?{_NUMBER}$")
    draft.set("person_id", draft.take(*people), needed=True)
    draft.set("booking_id", draft.take(*draft.matching(rf"^(?:booking|arrest|case) ?{_NUMBER}$")))
    booked = _when(draft, r"\bbook\w*", _NOT_OCCURRENCE) or _when(draft, "", _NOT_OCCURRENCE)
    draft.set("booked_at", booked, needed=True)
    _date_order(draft, booked[:1])
    draft.set("age", draft.take(*draft.matching(r"\bage\b")), needed=True)
    draft.set("level", level := draft.take(*draft.matching(r"\b(?:level|degree|severity|class|grade)\b")), needed=True)
    draft.set("code", draft.take(*draft.matching(r"\b(?:code|statute)\b")))
    draft.set("category", draft.take(*draft.matching(r"\b(?:category|type)\b"), *draft.matching("charge")), needed=True)
    if level and not (found := level_keys(draft.values(level)).drop_nulls().unique().sort()).is_in(list("123")).all():
        draft.lines.append("\n[levels]  # CHECK: 1 is the most severe and 3 the least.")
        for value in found.head(_MOST_CATEGORIES):
            draft.set(_toml(value), _LEVELS.get(value), needed=True)
