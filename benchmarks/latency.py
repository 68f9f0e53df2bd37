"""From a plain producer's send to a read-committed consumer's poll, at a steady rate.

The routes take turns, so that they meet the same broker. The first round only warms it up: Java compiles as it goes.
"""

import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import orjson
from kafka import KafkaConsumer, KafkaProducer

RATE = 100
_ROUNDS, _A_ROUND, _WHILE_CONNECTING = 4, 2_500, 100
REPORTS = _ROUNDS * _A_ROUND


def compare(servers: str, routes: Mapping[str, tuple[str, str]], lines: Sequence[bytes]) -> dict[str, Any]:
    """Sends REPORTS lines along each route, from one topic to another."""
    rounds = [
        {name: _waits_ms(servers, *route, lines[start : start + _A_ROUND]) for name, route in routes.items()}
        for start in range(0, REPORTS, _A_ROUND)
    ]
    return {
        name: _summary([wait for waits in rounds[1:] for wait in waits[name]])
        | {"rounds": [_summary(waits[name]) for waits in rounds]}
        for name in routes
    }


def _summary(waits: Sequence[float]) -> dict[str, Any]:
    median, worst = np.percentile(waits, [50, 99]).round(1).tolist()
    return {"measured": len(waits), "p50_ms": median, "p99_ms": worst}


def _waits_ms(servers: str, source: str, target: str, lines: Sequence[bytes]) -> list[float]:
    consumer = KafkaConsumer(target, bootstrap_servers=servers, isolation_level="read_committed", metrics_enabled=False)
    producer = KafkaProducer(bootstrap_servers=servers, metrics_enabled=False)
    sent: dict[str, float] = {}

    def send() -> None:
        started = time.perf_counter()
        for number, line in enumerate(lines):
            time.sleep(max(0, started + number / RATE - time.perf_counter()))
            if number >= _WHILE_CONNECTING:
                sent[orjson.loads(line)["report_id"]] = time.perf_counter()
            producer.send(source, line)
        time.sleep(3)

    sender, waits = threading.Thread(target=send), []
    sender.start()
    while sender.is_alive():
        for records in consumer.poll(500).values():
            now, ids = time.perf_counter(), [orjson.loads(record.value)["report_id"] for record in records]
            waits += [(now - sent[report_id]) * 1000 for report_id in ids if report_id in sent]
    consumer.close()
    producer.close()
    return waits
