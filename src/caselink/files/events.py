"""Files of events. `iter_*` yield every event in file order; `read_*` give what stands after corrections."""

from collections.abc import Iterator
from datetime import UTC, tzinfo
from pathlib import Path

from caselink.files.lines import TABLE_SUFFIXES, parse_lines
from caselink.schemas.events import Booking, BookingErasure, Report, ReportErasure, Verdict
from caselink.schemas.parsing import parse_booking, parse_report, parse_verdict


def iter_reports(path: Path, zone: tzinfo = UTC) -> Iterator[Report | ReportErasure]:
    """The events of a JSON Lines file of reports."""
    return parse_lines(path, parse_report, zone)


def iter_verdicts(path: Path, zone: tzinfo = UTC) -> Iterator[Verdict]:
    """The events of a JSON Lines file of verdicts."""
    return parse_lines(path, parse_verdict, zone)


def iter_bookings(path: Path, zone: tzinfo = UTC) -> Iterator[Booking | BookingErasure]:
    """The events of a JSON Lines file of bookings, or of a table with a row for each charge."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return parse_lines(path, parse_booking, zone)
    from caselink.files.importing.bookings import read_charges  # Loads polars, which JSON Lines doesn't need.

    return read_charges(path, zone)


def accepted_reports(path: Path, zone: tzinfo = UTC) -> Iterator[Report | ReportErasure]:
    """As `iter_reports`, but an erased report stays out unless it is restored."""
    erased: set[str] = set()
    for event in iter_reports(path, zone):
        if isinstance(event, ReportErasure):
            erased.add(event.report_id)
        elif erased and event.report_id in erased:
            if not event.restore:
                continue
            erased.remove(event.report_id)
        yield event


def read_reports(path: Path, zone: tzinfo = UTC) -> list[Report]:
    """A later version takes the earlier one's place, and erasures apply."""
    reports: dict[str, Report] = {}
    for event in accepted_reports(path, zone):
        if isinstance(event, ReportErasure):
            reports.pop(event.report_id, None)
        else:
            reports[event.report_id] = event
    return list(reports.values())


def read_bookings(path: Path, zone: tzinfo = UTC) -> list[Booking]:
    """As `read_reports`. Erasing a person erases their bookings so far; later ones are new data."""
    bookings: dict[tuple[str, str], Booking] = {}
    held: dict[str, list[str]] = {}
    erased: set[tuple[str, str]] = set()
    for event in iter_bookings(path, zone):
        if isinstance(event, BookingErasure):
            for booking_id in [event.booking_id] if event.booking_id else held.pop(event.person_id, []):
                bookings.pop((event.person_id, booking_id), None)
                erased.add((event.person_id, booking_id))
        elif (key := (event.person_id, event.booking_id)) not in erased or event.restore:
            bookings[key] = event
            held.setdefault(event.person_id, []).append(event.booking_id)
            erased.discard(key)
    return list(bookings.values())


def read_verdicts(path: Path, zone: tzinfo = UTC) -> list[Verdict]:
    """The last verdict on each pair, whichever way round it names the two reports."""
    latest = {frozenset((verdict.report_id, verdict.candidate_id)): verdict for verdict in iter_verdicts(path, zone)}
    return list(latest.values())


def read_feature_map(path: Path) -> dict[str, str]:
    """Each behaviour's group, from a table with the columns `behaviour` and `group`."""
    from caselink.files.lookups import read_groups  # Loads polars too.

    return read_groups(path)
