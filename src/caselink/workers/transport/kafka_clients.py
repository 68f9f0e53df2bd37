"""kafka-python's clients, set up so that nothing is lost or repeated, and its errors turned into ours."""

import logging
import ssl
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition, errors
from kafka.future import Future

from caselink.schemas.errors import CaselinkError
from caselink.schemas.settings import Settings
from caselink.workers.outage import Outage
from caselink.workers.topics import TICK, Topic
from caselink.workers.transport.interface import Ends, Message, Record

LARGEST_RECORD_BYTES = 16_777_213
"""Far above the limit on an event, so that one too large becomes a dead letter rather than the producer's problem.

A Kafka topic has no label, so this odd figure is also how we know the topics that we created.
"""

TIMEOUT_SECONDS = 30

# The client reports its own closing as an error, and a busy machine as a fault in its event loop.
logging.getLogger("kafka.cluster").addFilter(lambda record: not record.getMessage().endswith("failed Cancelled"))
logging.getLogger("kafka.net.transport").addFilter(lambda record: "(closed)>: Error rec" not in record.getMessage())
logging.getLogger("kafka.net.selector").addFilter(lambda record: "blocking the event loop" not in str(record.msg))

# Waiting does not cure these.
_REFUSALS = (
    errors.AuthorizationError,
    errors.IncompatibleBrokerVersion,
    errors.InvalidConfigurationError,
    errors.InvalidReplicationFactorError,
    errors.InvalidTopicError,
    errors.InvalidTransactionTimeoutError,
    errors.MessageSizeTooLargeError,
    errors.PolicyViolationError,
)


class KafkaClients:
    """Makes clients for one cluster, and translates between our names and its own."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._common = {
            "bootstrap_servers": settings.kafka,
            "client_id": "caselink",
            "bootstrap_timeout_ms": 10_000,
            "reconnect_backoff_ms": 100,
            "reconnect_backoff_max_ms": 2_000,
            **_security(settings),
        }

    def admin(self) -> KafkaAdminClient:
        """For topics and offsets."""
        return KafkaAdminClient(**self._common)

    def consumer(self, **config: Any) -> KafkaConsumer:
        """Reads committed records from the earliest, and commits nothing by itself."""
        consumer = KafkaConsumer(
            **self._common,
            **config,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            allow_auto_create_topics=False,
            # A fetch that is left half read is not followed by another until the broker's wait has passed.
            max_poll_records=1_000_000,
            metrics_enabled=False,
        )
        _notice_every_reply(consumer._fetcher)
        return consumer

    def producer(self, **config: Any) -> KafkaProducer:
        """Idempotent, and acknowledged by every replica."""
        return KafkaProducer(
            **self._common,
            **config,
            allow_auto_create_topics=False,
            batch_size=1_000_000,  # Just under what brokers take by default. Past one batch, each send wakes a thread.
            linger_ms=50,  # A flush never waits for it.
            max_request_size=LARGEST_RECORD_BYTES,
            max_block_ms=TIMEOUT_SECONDS * 1000,
            retry_backoff_ms=5,  # Back-to-back transactions are told to retry while the last one's markers are written.
            metrics_enabled=False,
        )

    def name(self, name: str) -> str:
        """What Kafka calls a topic or group."""
        return self._settings.prefix + name

    def place(self, partition: TopicPartition) -> tuple[str, int]:
        """What we call one of Kafka's partitions."""
        return partition.topic.removeprefix(self._settings.prefix), partition.partition

    def deliver(self, producer: KafkaProducer, messages: Sequence[Message], timeout: float) -> Ends:
        """Returns when the broker has every message. A flush alone does not say that."""
        prefix, last = self._settings.prefix, {message.topic.name: row for row, message in enumerate(messages)}
        # The client hashes each key in Python, even where there is only one partition to choose.
        only = {name: 0 for name in last if len(producer.partitions_for(prefix + name)) == 1}
        sends = [
            producer.send(prefix + topic.name, value, key, list(headers), partition, timestamp)
            for topic, key, value, headers, named, timestamp in messages
            for partition in [only.get(topic.name) if named is None else named]
        ]
        producer.flush(timeout)
        for send in sends:
            if not send.succeeded():
                send.get(timeout)
        return {name: sends[row].value.offset + 1 for name, row in last.items()}

    @contextmanager
    def reaching(self) -> Iterator[None]:
        """Turns the client's errors into ours."""
        try:
            yield
        except _REFUSALS as error:
            raise CaselinkError(f"Kafka at {self._settings.kafka} refused a request: {error}.") from None
        except (errors.CommitFailedError, errors.ProducerFencedError, errors.InvalidProducerEpochError) as error:
            raise Outage("kafka", f"This worker was silent too long, so its batch was refused: {error}.") from None
        except (errors.KafkaError, ConnectionError, TimeoutError) as error:
            raise Outage(
                "kafka",
                f"Kafka at {self._settings.kafka} did not complete a request: {error}. "
                "If that lasts, check that it is running, and the address, TLS and SASL settings.",
            ) from None


def as_records(topic: Topic, fetched: Iterable[Any]) -> list[Record]:
    """Our records from the client's."""
    return [
        Record(topic, record.partition, record.offset, record.timestamp, record.key, record.value, record.headers)
        for record in fetched
        if record.key != TICK
    ]


def close_producer(producer: KafkaProducer) -> None:
    """Closes at once. The client's own close gives up, leaving its thread behind, if anything is still unsent."""
    with suppress(errors.KafkaError):
        producer.close(timeout=1)
    producer._sender.force_close()


def _notice_every_reply(fetcher: Any) -> None:
    """The client overlooks a reply that lands just as a poll begins, and its records then wait up to half a second.

    It asks for the other partitions alone, and waits for that answer. So ask for nothing, and end the wait at once.
    """
    create, send = fetcher._create_fetch_requests, fetcher.send_fetches

    def send_fetches() -> Any:
        sent = send()
        if fetcher._completed_fetches:
            fetcher._fetch_futures.append(Future().success(None))
        return sent

    fetcher._create_fetch_requests = lambda: {} if fetcher._completed_fetches else create()
    fetcher.send_fetches = send_fetches


def _security(settings: Settings) -> dict[str, Any]:
    tls = settings.kafka_tls or settings.kafka_ca_file or settings.kafka_certificate_file
    config: dict[str, Any] = {"security_protocol": "SSL" if tls else "PLAINTEXT"}
    if tls:
        try:
            context = ssl.create_default_context(cafile=settings.kafka_ca_file)
            if settings.kafka_certificate_file:
                context.load_cert_chain(settings.kafka_certificate_file, settings.kafka_key_file, password="")
        except ssl.SSLError as error:
            raise CaselinkError(
                f"kafka_ca_file, kafka_certificate_file or kafka_key_file can't be used: {error}. "
                "Each should be a PEM file, and the key should have no passphrase."
            ) from None
        config["ssl_context"] = context
    if settings.kafka_password:
        config |= {
            "security_protocol": f"SASL_{config['security_protocol']}",
            "sasl_mechanism": settings.kafka_sasl,
            "sasl_plain_username": settings.kafka_username,
            "sasl_plain_password": settings.kafka_password.get_secret_value(),
        }
    return config
