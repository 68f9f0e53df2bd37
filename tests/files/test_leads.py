import pytest

from caselink.engine.linkage.simulation import simulate_reports
from caselink.files.importing.profile import load_profile
from caselink.files.leads import SOURCE, check_source, fill_queue
from caselink.schemas.errors import CaselinkError
from caselink.schemas.events import ReportErasure, Verdict
from caselink.schemas.settings import Settings
from caselink.workers.client import Client
from tests.workers.models import linkage_model

REPORTS = list(simulate_reports(700, seed=3))
PROFILE = load_profile("lapd")


@pytest.fixture
def settings(tmp_path):
    return Settings(data=tmp_path / "data")


def fill(reports, settings):
    return fill_queue(reports, PROFILE, linkage_model(), settings)


def pairs(queue):
    return [(lead.report_id, candidate.report_id) for lead in queue.leads for candidate in lead.candidates]


def test_overlapping_exports_end_as_one_export_would(settings, tmp_path):
    first, second = fill(REPORTS[:500], settings), fill(REPORTS[300:], settings)
    assert (second.added, second.changed, second.unchanged) == (200, 0, 200)
    assert second.new == {lead.report_id for lead in second.leads} - first.new != set()
    assert second.leads == fill(REPORTS, Settings(data=tmp_path / "whole")).leads


def test_verdicts_and_erasures_outlast_the_next_export(settings):
    first = fill(REPORTS, settings)
    decided, unsure, erased = ((lead.report_id, lead.candidates[0].report_id) for lead in first.leads[:3])
    with Client(settings) as client:
        client.publish([ReportErasure(report_id=erased[0], deleted=True)])
        client.publish(
            Verdict(report_id=pair[1], candidate_id=pair[0], verdict=verdict, reason="", analyst="analyst-1")
            for pair, verdict in ((decided, "unlinked"), (unsure, "unsure"))
        )
    fill([], settings)
    again = fill([REPORTS[0].model_copy(update={"details": {"note": "corrected"}}), *REPORTS[1:]], settings)
    assert (again.added, again.changed, again.withheld, erased[0] in again.reports) == (0, 1, 1, False)
    assert [pair in pairs(again) for pair in (decided, unsure, erased)] == [False, True, False]


def test_servers_that_are_set_are_not_used(settings, tmp_path):
    live = Settings(data=settings.data, kafka="127.0.0.1:0", redis=f"unix://{tmp_path}/absent.sock")
    fill(REPORTS[:5], live)
    assert fill(REPORTS[:5], settings).unchanged == 5


def test_a_folder_takes_one_kind_of_export(settings):
    fill([], settings)
    check_source(settings.data, PROFILE)
    with pytest.raises(CaselinkError, match="Name another folder"):
        check_source(settings.data, load_profile("nypd"))
    (settings.data / SOURCE).write_text('{"format": 2}')
    with pytest.raises(CaselinkError, match="Upgrade"):
        check_source(settings.data, PROFILE)
