"""The dashboard and the alert rules, against a real Prometheus that scrapes real workers."""

import json
import re
import subprocess

import yaml

from caselink.engine.linkage.simulation import simulate_reports
from caselink.schemas.events import Verdict
from caselink.workers import metrics, topics
from caselink.workers.client import Client
from scripts.servers.kinds import RULES
from scripts.servers.process import free_port
from scripts.servers.programs import ROOT, program
from tests.services import http_get, query, wait_until
from tests.workers.operations.running import booking, send, worker_process

DASHBOARD = json.loads((ROOT / "compose/grafana/dashboards/caselink.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", [])]
ALL_RULES = [rule for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]]
RULE_TESTS = RULES.with_name("rules.test.yml")


def test_each_alert_fires_when_it_should_and_not_before():
    done = subprocess.run([program("promtool"), "test", "rules", RULE_TESTS], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    checks = [check for test in yaml.safe_load(RULE_TESTS.read_text())["tests"] for check in test["alert_rule_test"]]
    tested = {(check["alertname"], bool(check["exp_alerts"])) for check in checks}
    assert tested == {(rule["alert"], fires) for rule in ALL_RULES if "alert" in rule for fires in (True, False)}


def test_the_docs_name_every_metric_and_alert():
    page = (ROOT / "docs/monitoring.md").read_text()
    names = [family.name for family in metrics.REGISTRY.collect() if family.name.startswith("caselink_")]
    assert [name for name in names + [rule.get("alert", "") for rule in ALL_RULES] if name not in page] == []


def test_every_query_has_an_answer_and_the_counts_are_right(served, prometheus, tmp_path):
    ports, reports = [free_port(), free_port()], list(simulate_reports(300, seed=7))
    reports[-1].behaviours += ["never seen"]
    pair = {"report_id": reports[1].report_id, "candidate_id": reports[0].report_id}
    prometheus.scrape(ports)

    def total(expression: str) -> float | None:
        return next((float(series["value"][1]) for series in query(prometheus, f"sum({expression})")), None)

    with (
        worker_process("linkage", served, tmp_path / "linkage.log", "--metrics-port", ports[0]),
        worker_process("risk", served, tmp_path / "risk.log", "--metrics-port", ports[1]),
        Client(served) as client,
    ):
        wait_until(lambda: total("caselink_ready") == 2, "both workers to be ready and scraped")
        assert [http_get(port, path)[0] for port in ports for path in ("/healthz", "/readyz")] == [200] * 4
        # Two rounds with a scrape between, since a rate needs a rise.
        for done in (150, 300):
            client.publish(reports[done - 150 : done])
            send(served, topics.BOOKINGS, booking(f"p{done}"), b"bad")
            wait_until(lambda done=done: (total("caselink_drift_top_scores_total") or 0) > done - 10, "the scores")
            wait_until(lambda done=done: total("caselink_predictions_total") == done / 150, "the prediction")
        client.publish([Verdict(**pair, verdict="linked", reason="", analyst="analyst-1")])

        counts = {
            "caselink_index_reports": 300,
            "caselink_people": 2,
            "caselink_dead_letters_total": 2,
            "caselink_drift_reports_total": 300,
            "caselink_drift_behaviours_total": sum(len(report.behaviours) for report in reports),
            'caselink_events_total{step="linkage-intake"}': 301,
            "caselink:verdict_precision:14d": 1,
            "caselink_lag_records": 0,
        }
        for expression, count in counts.items():
            wait_until(lambda e=expression, c=count: total(e) == c, f"{expression} to be {count}")
        alerts = len(list(client.alerts()))
        wait_until(lambda: total("caselink_alerts_total") == alerts > 0, "the alerts to be counted")
        assert 0 < total("caselink:unseen_behaviour_share:1d") < 1

        # An alert's own query is empty while all is well, so each series that it reads is asked for instead.
        read_by_rules = {name for rule in ALL_RULES for name in re.findall(r"caselink[\w:]+(?:\{.*?\})?", rule["expr"])}
        for expression in [*QUERIES, *read_by_rules]:
            asked = expression.replace("$__rate_interval", "10m")
            wait_until(lambda asked=asked: any(each["value"][1] != "NaN" for each in query(prometheus, asked)), asked)
        firing = wait_until(lambda: query(prometheus, 'ALERTS{alertstate="firing"}'), "the dead-letter alert")
        assert {each["metric"]["alertname"] for each in firing} == {"CaselinkDeadLetters"}
