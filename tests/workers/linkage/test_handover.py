import threading

from caselink.workers import topics
from caselink.workers.client import Client
from caselink.workers.linkage.handover import Handover
from caselink.workers.linkage.jobs import Job
from caselink.workers.linkage.worker import linkage_worker
from caselink.workers.transport.interface import Message, Poll
from caselink.workers.transport.kafka_member import KafkaMember
from tests.services import wait_until
from tests.workers.linkage.outcome import linked

FOR_EVER = 3_600


def job(after, reports=1):
    return Job(after, after + 1, 0, reports, [], {})


def test_publishing_waits_only_while_the_next_job_will_come_from_its_own_intake():
    handover = Handover()
    assert not handover.wait(0, FOR_EVER)
    handover.offer(job(0))
    assert handover.wait(0, FOR_EVER) and handover.after(0) == job(0)
    assert handover.wait(1, 0) and handover.after(1) is None

    threading.Timer(0.05, handover.offer, [job(1, reports=1_000)]).start()
    assert not handover.wait(1, FOR_EVER) and handover.after(1) is None
    threading.Timer(0.05, handover.withdraw).start()
    assert not handover.wait(2, FOR_EVER)


def test_a_worker_that_does_not_publish_keeps_only_the_latest_jobs():
    handover = Handover()
    for after in range(1_000):
        handover.offer(job(after))
    assert handover.after(999) and not handover.wait(0, FOR_EVER)


def test_alerts_need_no_fetch_and_reading_their_jobs_later_repeats_none(served, model, reports, monkeypatch):
    expected = [alert.report_id for alert in linked(model, reports)[1]]
    with Client(served) as client, linkage_worker(model, served) as worker:
        client.publish(reports[:1])
        worker.wait_until_idle(120)
        with monkeypatch.context() as patch:
            for name in ("glance", "poll"):
                patch.setattr(KafkaMember, name, _blind_to_jobs(getattr(KafkaMember, name)))
            for start in range(1, len(reports), 50):
                client.publish(some := reports[start : start + 50])
                wait_until(lambda last=some[-1]: client.finding(last.report_id), "a small job")
            wait_until(lambda: [alert.report_id for alert in client.alerts()] == expected, "the alerts")
        worker.wait_until_idle(120)
        assert expected and [alert.report_id for alert in client.alerts()] == expected


def test_a_batch_that_adds_nothing_hands_over_nothing(embedded, model, reports):
    with Client(embedded) as client, linkage_worker(model, embedded) as worker:
        client.transport.send([Message(topics.REPORTS, None, b"not an event")])
        worker.wait_until_idle(120)
        client.publish(reports[:5])
        worker.wait_until_idle(60)
        assert client.finding(reports[4].report_id) and len(list(client.dead_letters())) == 1


def _blind_to_jobs(take):
    def blind(member, *arguments):
        publishing = threading.current_thread().name == "linkage-publishing"
        return Poll([], [0], changed=False) if publishing else take(member, *arguments)

    return blind
