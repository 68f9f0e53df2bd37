"""The limit for any worker: a transactional kafka-python loop that only consumes and produces.

python -m benchmarks.peers.pass_through BOOTSTRAP SOURCE TARGET
"""

import sys

from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata


def main(servers: str, source: str, target: str) -> None:
    """Runs until it is killed."""
    consumer = KafkaConsumer(
        source,
        bootstrap_servers=servers,
        group_id=source,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        max_poll_records=1_000_000,
        metrics_enabled=False,
    )
    producer = KafkaProducer(
        bootstrap_servers=servers,
        transactional_id=source,
        batch_size=1_000_000,
        linger_ms=50,
        retry_backoff_ms=5,
        metrics_enabled=False,
    )
    producer.init_transactions()
    while True:
        if batches := consumer.poll(500):
            producer.begin_transaction()
            for records in batches.values():
                for record in records:
                    producer.send(target, record.value, record.key)
            producer.flush()
            offsets = {place: OffsetAndMetadata(records[-1].offset + 1, "", -1) for place, records in batches.items()}
            producer.send_offsets_to_transaction(offsets, consumer.group_metadata())
            producer.commit_transaction()


if __name__ == "__main__":
    main(*sys.argv[1:])
