"""The whole product on simulated data, with no server."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from caselink.cli.app import app
from caselink.cli.progress import progress_bars

if TYPE_CHECKING:
    from rich.console import Console

    from caselink.api import Alert, Prediction, Report, Settings

_HISTORY, _NEW_REPORTS = 3_000, 1_000
_PEOPLE, _NEW_BOOKINGS = 1_500, 200
_SHOWN = 6


@app.command(rich_help_panel="Start here")
def demo(
    serve: Annotated[bool, typer.Option("--serve", help="Then open the analyst's console, until Ctrl-C.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The console's port; 0 takes any free one.")] = 0,
) -> None:
    """Train on simulated data, stream reports and bookings through the workers, and show what comes out."""
    from tempfile import TemporaryDirectory

    from rich.console import Console

    from caselink.schemas.console import ConsoleSettings
    from caselink.schemas.settings import Settings

    screen = Console(highlight=False, markup=False)
    screen.print("Everything here is simulated. The first run also compiles the index, which takes a little while.")
    with TemporaryDirectory(prefix="caselink-demo-") as folder:
        # Settings are not loaded, so that simulated events can't reach a real Kafka.
        settings = Settings(data=Path(folder), console=ConsoleSettings(port=port, person_lookups=True))
        reports, alerts, predictions = _stream(settings)
        _show_alerts(screen, alerts, reports)
        _show_predictions(screen, predictions)
        if serve:
            from caselink.console.server import serve_console

            serve_console(settings, settings.data / "linkage", settings.data / "risk")
        else:
            screen.print("\nNext: `caselink demo --serve` opens the console; `caselink leads` reads your own export.")


def _stream(settings: "Settings") -> tuple[list["Report"], list["Alert"], list["Prediction"]]:
    from caselink import api
    from caselink.engine.linkage.simulation import BURGLARY_BEHAVIOURS

    reports = list(api.simulate_reports(_HISTORY + _NEW_REPORTS, behaviours=BURGLARY_BEHAVIOURS))
    bookings = list(api.simulate_bookings(_PEOPLE))
    unsolved = [report.model_copy(update={"offenders": []}) for report in reports[_HISTORY:]]
    with progress_bars() as progress:
        linkage = api.train_linkage(reports[:_HISTORY], progress=progress)
        risk = api.train_risk(bookings[:-_NEW_BOOKINGS], options=api.RiskOptions(quick=True), progress=progress)
        linkage.save(settings.data / "linkage")
        risk.save(settings.data / "risk")
        with api.Client(settings) as client:
            client.publish([*reports[:_HISTORY], *bookings[:-_NEW_BOOKINGS]], backfill=True)
            client.publish([*unsolved, *bookings[-_NEW_BOOKINGS:]])
            progress("Streaming", 0, 1)
            with api.linkage_worker(linkage, settings) as linking, api.risk_worker(risk, settings) as predicting:
                linking.wait_until_idle()
                predicting.wait_until_idle()
            progress("Streaming", 1, 1)
            return reports, list(client.alerts()), list(client.predictions())


def _show_alerts(screen: "Console", alerts: list["Alert"], reports: list["Report"]) -> None:
    from rich.table import Table

    offenders = {report.report_id: report.offenders for report in reports}
    right = {a.alert_id: offenders[a.report_id] == offenders[a.candidates[0].report_id] for a in alerts}
    table = Table("Report", "Earlier", "Probability", "Why (log-odds)", "Truly linked", show_lines=True)
    for alert in alerts[-_SHOWN:]:
        best = alert.candidates[0]
        strongest = sorted(best.explanation or [], key=lambda part: -part.log_odds)[:3]
        why = "\n".join(f"{part.log_odds:+.1f} {part.label}" for part in strongest)
        table.add_row(
            alert.report_id, best.report_id, f"{best.probability:.1%}", why, "yes" if right[alert.alert_id] else "no"
        )
    screen.print(f"\n{len(alerts)} linkage alerts from {_NEW_REPORTS:,} new reports. The latest:", style="bold")
    screen.print(table)
    screen.print(f"In {sum(right.values())} of the {len(alerts)}, the best candidate is the same simulated offender's.")


def _show_predictions(screen: "Console", predictions: list["Prediction"]) -> None:
    from rich.table import Table

    table = Table("Person", "Any", "Level 1", "Level 2", "Level 3", "Main reason")
    for prediction in predictions[-_SHOWN:]:
        chances = (f"{chance:.0%}" for chance in prediction.probability.model_dump().values())
        table.add_row(prediction.person_id, *chances, prediction.reasons[0].text)
    latest = predictions[-1]
    screen.print(f"\n{len(predictions)} predictions from {_NEW_BOOKINGS} new bookings. The latest:", style="bold")
    screen.print(table)
    screen.print(
        f"Each is the probability that a charge is recorded within {latest.horizon_days} days; the base rate is"
        f" {latest.base_rate.any:.0%}. Records reflect policing as well as conduct, and a person must decide."
    )
