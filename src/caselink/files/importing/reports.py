"""An export's rows as reports. A report depends on its own rows alone, so overlapping exports agree on it."""

from collections import Counter
from collections.abc import Iterator
from zoneinfo import ZoneInfo

import polars as pl

from caselink.files.importing import cells, jsontext, moments, places, sensitive
from caselink.files.importing.behaviours import admits, is_allowed, items, read_behaviours
from caselink.files.importing.profile import ReportProfile
from caselink.files.importing.sheet import Sheet
from caselink.schemas import limits
from caselink.schemas.progress import Progress

STAND_IN = "Stand-in place"
_SLICE = 50_000
_DETAIL_BYTES = 32_000
_DETAIL = r"^detail:.*$"
_PLACE = pl.format("{}, {}", "first", "second")


def report_lines(sheet: Sheet, profile: ReportProfile, counts: Counter[str], progress: Progress) -> Iterator[pl.Series]:
    """Batches of JSON reports in order of reported date, occurrence and id. `counts` gets facts for the summary."""
    progress("Checking", 0, 4)
    rows = pl.DataFrame({"row": sheet.rows, "id": sheet.ids(profile.id, profile.id_digits)})
    rows = rows.hstack(_times(sheet, profile))
    progress("Checking", 1, 4)
    rows = rows.hstack(places.read_places(sheet, profile.place)).hstack(_details(sheet, profile))
    incident = sheet.ids(profile.incident, vital=False)
    rows = rows.with_columns(incident=cells.where(incident, ~incident.str.contains("^0+$")))
    progress("Checking", 2, 4)
    uses, entries = read_behaviours(sheet, profile)
    labels = _labels(sheet, profile)
    progress("Checking", 3, 4)
    rows = rows.filter(sheet.accepted())
    counts["with an id made for them"] = rows["id"].null_count()
    reports, owners = _merge(sheet, _with_ids(rows, uses, entries))
    uses = uses.filter(pl.lit(entries["kept"]).gather(pl.col("entry"))).join(owners, on="row").drop("row")
    labels = labels.join(owners, on="row").drop("row")
    progress("Checking", 4, 4)

    name, behaviour = jsontext.string(pl.col("name")), jsontext.string(pl.col("behaviour"))
    entries = entries.select(code=behaviour, named=behaviour + ":" + name, kind=pl.col("behaviour").rle_id())
    for start in range(0, reports.height, _SLICE):
        here = pl.col("report").is_between(start, start + _SLICE - 1)
        batch = _with_lists(reports.slice(start, _SLICE), uses.filter(here), entries, labels.filter(here))
        batch = batch.with_columns(line=_event(profile, batch.columns))
        large = pl.any_horizontal(
            pl.col("line").str.len_bytes() > limits.EVENT_BYTES,
            pl.col("behaviour_count") > limits.BEHAVIOURS,
            pl.col("label_count") > limits.OFFENDERS,
        ).fill_null(False)
        sheet.refuse(
            sheet.rows.is_in(owners.join(batch.filter(large).select("report"), on="report")["row"].implode()),
            None,
            f"the report has over {limits.BEHAVIOURS:,} behaviours, {limits.OFFENDERS} offenders"
            f" or {limits.EVENT_BYTES:,} bytes",
        )
        batch = batch.filter(~large)
        counts["with no place"] += batch["first"].null_count()
        counts["at a stand-in address, taken as no place"] += int(batch["stand_in"].sum())
        counts["with no behaviours"] += batch["behaviours"].null_count()
        yield batch["line"]
        progress("Writing", min(start + _SLICE, reports.height), reports.height)
    counts["sharing an incident with another"] = int(reports["incident"].drop_nulls().is_duplicated().sum())


def _times(sheet: Sheet, profile: ReportProfile) -> pl.DataFrame:
    zone, order = ZoneInfo(profile.zone), profile.date_order
    times = moments.read_windows(sheet, profile.occurred_from, zone, order, profile.precision, vital=True)
    times = times.with_columns(pl.when(~pl.col("exact")).then(pl.col("end", "end_offset")))
    if profile.occurred_to:
        until = moments.read_windows(sheet, profile.occurred_to, zone, order, profile.precision)
        ordered = until.select(moments.instant("end"))[:, 0] >= times.select(moments.instant("start"))[:, 0]
        sheet.warn(~ordered, profile.occurred_to[0], "ends the window before it starts")
        times = times.with_columns(pl.when(ordered).then(until[end]).otherwise(end) for end in ("end", "end_offset"))
    reported = moments.read_windows(sheet, profile.reported_at, zone, order) if profile.reported_at else None
    return times.with_columns(
        reported=pl.lit(None, pl.Datetime) if reported is None else reported["start"],
        reported_offset=pl.lit(None, pl.Int64) if reported is None else reported["start_offset"],
    )


def _details(sheet: Sheet, profile: ReportProfile) -> list[pl.Series]:
    details = []
    for name, column in profile.details.items():
        if admits(sheet, column, profile):
            text = cells.distinctly(sheet[column], cells.prose)
            sheet.warn(long := text.str.len_bytes() > _DETAIL_BYTES, column, f"is over {_DETAIL_BYTES:,} bytes")
            private = cells.distinctly(text, sensitive.states_trait) & (not is_allowed(column, profile.allow))
            sheet.withheld += int(private.sum())
            details.append(cells.where(text, ~long & ~private).alias(f"detail:{name}"))
    return details


def _labels(sheet: Sheet, profile: ReportProfile) -> pl.DataFrame:
    """A `row` and a `label` for each known offender. Words for "unknown", and 0, would link unrelated crimes."""
    found = [pl.DataFrame(schema={"row": pl.Int64, "label": pl.String})]
    for labels in profile.labels:
        listed = items(sheet, labels.column, labels.separator)
        label = cells.codes(listed["item"])
        damaged = cells.is_mangled(label) | (label.str.len_chars() > limits.TEXT_LENGTH)
        sheet.warn(sheet.rows.is_in(listed["row"].filter(damaged).implode()), labels.column, "is not an offender's id")
        found.append(listed.select("row", label=label).filter(~damaged & ~label.str.contains("^0+$")))
    return pl.concat(found)


def _with_ids(rows: pl.DataFrame, uses: pl.DataFrame, entries: pl.DataFrame) -> pl.DataFrame:
    """A missing id is made from the time, place and codes. Rows alike in all three are still separate crimes."""
    nameless = rows.filter(pl.col("id").is_null())
    if nameless.is_empty():
        return rows
    codes = uses.join(nameless, on="row", how="semi").unique().sort("row", "entry")
    codes = codes.with_columns(code=pl.lit(entries["behaviour"]).gather(pl.col("entry")))
    nameless = nameless.join(codes.group_by("row").agg(pl.col("code").str.join(" ")), on="row", how="left")
    content = pl.concat_str(moments.iso("start"), _PLACE.fill_null(""), pl.col("code").fill_null(""), separator="|")
    nameless = nameless.with_columns(id=cells.digests(nameless.select(content)[:, 0])).drop("code")
    nameless = nameless.sort("reported", pl.exclude("row", "reported"), nulls_last=True)
    numbered = pl.format("auto-{}-{}", "id", pl.int_range(1, pl.len() + 1).over("id"))
    return pl.concat([rows.drop_nulls("id"), nameless.with_columns(id=numbered)])


def _merge(sheet: Sheet, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The reports in order, numbered by `report`; and the report that each `row` belongs to.

    Rows with one id are one report, unless they disagree on the time or place: then the last reported stands.
    """
    repeated = rows["id"].is_duplicated()
    versions = rows.filter(repeated).sort(
        "reported", "exact", pl.exclude("row", "reported", "exact"), descending=True, nulls_last=True
    )
    first = pl.col("start", "first", "second")
    differs = pl.any_horizontal(first != first.drop_nulls().first().over("id")).fill_null(False)
    clashing = versions.filter(differs)["row"]
    reason = "another row has this id with a different time or place, and that one was kept"
    sheet.refuse(sheet.rows.is_in(clashing.implode()), None, reason)
    merged = (
        versions.filter(~differs)
        .group_by("id")
        .agg(
            pl.exclude(_DETAIL, "stand_in").drop_nulls().first(),
            pl.col("stand_in").any(),
            pl.col(_DETAIL).drop_nulls().unique().sort().str.join(" | ").replace("", None),
        )
    )
    start = moments.instant("start")
    reports = pl.concat([rows.filter(~repeated), merged.select(rows.columns)])
    reports = reports.sort(pl.coalesce(moments.instant("reported"), start), start, "id").with_row_index("report")
    together = pl.when("exact").then(pl.col("start").dt.to_string("%Y-%m-%d %H:%M:%S at ") + _PLACE)
    reports = reports.with_columns(incident=pl.coalesce("incident", together)).drop("row")
    owners = rows.select("row", "id").filter(~pl.col("row").is_in(clashing.implode()))
    return reports, owners.join(reports.select("id", "report"), on="id").drop("id")


def _with_lists(reports: pl.DataFrame, uses: pl.DataFrame, entries: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    uses = uses.sort("report", "entry")
    uses = uses.hstack(entries[uses["entry"]]).unique(["report", "kind"], keep="first", maintain_order=True)
    behaviours = uses.group_by("report").agg("code", "named", behaviour_count=pl.len())
    behaviours = behaviours.with_columns(behaviours=pl.col("code").list.join(","), named=pl.col("named").list.join(","))
    labels = labels.unique().sort("report", "label").with_columns(label=jsontext.string(pl.col("label")))
    offenders = labels.group_by("report").agg("label", label_count=pl.len())
    reports = reports.join(behaviours.drop("code"), on="report", how="left", maintain_order="left")
    return reports.join(offenders, on="report", how="left", maintain_order="left")


def _event(profile: ReportProfile, columns: list[str]) -> pl.Expr:
    details = {name.removeprefix("detail:"): pl.col(name) for name in columns if name.startswith("detail:")}
    details[STAND_IN] = pl.when("stand_in").then(_PLACE)
    place = (pl.when(~pl.col("stand_in")).then(pl.col(axis).cast(pl.String)) for axis in ("first", "second"))
    return jsontext.record(
        {
            "report_id": jsontext.string(pl.col("id")),
            "occurred_from": jsontext.between('"', moments.iso("start"), '"'),
            "occurred_to": jsontext.between('"', moments.iso("end"), '"'),
            "reported_at": jsontext.between('"', moments.iso("reported"), '"'),
            **dict(zip(places.axes(profile.place), place, strict=True)),
            "behaviours": jsontext.between("[", pl.col("behaviours").fill_null(""), "]"),
            "offenders": jsontext.between("[", pl.col("label").list.join(","), "]"),
            "incident_id": jsontext.string(pl.col("incident")),
            "behaviour_names": jsontext.between("{", pl.col("named").replace("", None), "}"),
            "details": jsontext.record({name: jsontext.string(text) for name, text in details.items()}),
        }
    )
