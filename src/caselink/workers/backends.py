"""Choosing the transport and the score store from the settings. A server's client is imported only if it is used."""

from caselink.schemas.settings import Settings
from caselink.workers.stores.embedded import EmbeddedStore
from caselink.workers.stores.interface import ScoreStore
from caselink.workers.transport.embedded import EmbeddedTransport
from caselink.workers.transport.interface import Transport


def open_transport(settings: Settings) -> Transport:
    """Kafka where it is set, or else a file in the data folder."""
    if not settings.kafka:
        return EmbeddedTransport(settings)
    from caselink.workers.transport.kafka import KafkaTransport

    return KafkaTransport(settings)


def open_store(settings: Settings) -> ScoreStore:
    """Redis where it is set, or else a file in the data folder."""
    if not settings.redis:
        return EmbeddedStore(settings)
    from caselink.workers.stores.redis import RedisStore

    return RedisStore(settings)
