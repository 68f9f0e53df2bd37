"""The score store on Redis."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from caselink.schemas.errors import CaselinkError
from caselink.schemas.settings import Settings
from caselink.workers.logs import hide_secrets
from caselink.workers.outage import Outage
from caselink.workers.stores.interface import Entry, ScoreStore

# KEYS: the versions, then the entries. ARGV: whether to replace, then each entry's "version expiry length value",
# end to end, since the client makes a system call for every few arguments.
# A version outlives its key, so it is filed under a digest rather than under an id.
_PUT = """
local at = 1
for i = 2, #KEYS do
    local _, heading, version, expiry, length = string.find(ARGV[2], '^(%d+) (%d+) (%d+) ', at)
    at = heading + length + 1
    local digest = string.sub(redis.sha1hex(KEYS[i]), 1, 20)
    local lead = tonumber(version) - tonumber(redis.call('HGET', KEYS[1], digest) or -1)
    if lead > 0 or (lead == 0 and ARGV[1] == '1') then
        redis.call('HSET', KEYS[1], digest, version)
        if length == '0' then
            redis.call('DEL', KEYS[i])
        elseif expiry == '0' then
            redis.call('SET', KEYS[i], string.sub(ARGV[2], heading + 1, at - 1))
        else
            redis.call('SET', KEYS[i], string.sub(ARGV[2], heading + 1, at - 1), 'PXAT', expiry)
        end
    end
end
"""
_APPEND = "for i = 1, #KEYS do redis.call('APPEND', KEYS[i], ARGV[i]) end"
_CHUNK = 500  # Redis answers nobody else while a script runs.


class RedisStore(ScoreStore):
    """For one Redis server, or a primary with replicas; not for Redis Cluster."""

    def __init__(self, settings: Settings) -> None:
        assert settings.redis
        self._prefix = f"{settings.prefix}caselink:"
        self._secrets = settings.secrets()
        optional = {
            "password": settings.redis_password and settings.redis_password.get_secret_value(),
            "ssl_ca_certs": settings.redis_ca_file,
            "ssl_certfile": settings.redis_certificate_file,
            "ssl_keyfile": settings.redis_key_file,
        }
        self._client: Any = redis.Redis.from_url(
            settings.redis.get_secret_value(),
            socket_connect_timeout=5,
            socket_timeout=30,
            retry=Retry(NoBackoff(), 1),  # Once, for a connection that has gone stale. The loop does the waiting.
            **{name: str(value) for name, value in optional.items() if value},
        )
        self._put = self._client.register_script(_PUT)
        self._append = self._client.register_script(_APPEND)

    def get_many(self, keys: Sequence[str]) -> list[bytes | None]:
        with self._reaching():
            return list(self._client.mget([self._prefix + key for key in keys])) if keys else []

    def put(self, entries: Sequence[Entry], *, replace: bool = True) -> None:
        for start in range(0, len(entries), _CHUNK):
            chunk = entries[start : start + _CHUNK]
            keys = [f"{self._prefix}versions", *(self._prefix + entry.key for entry in chunk)]
            values = [
                b"%d %d %d %b" % (version, (expiry or 0) * 1000, len(value or b""), value or b"")
                for _, value, version, expiry in chunk
            ]
            with self._reaching():
                self._put(keys, [int(replace), b"".join(values)])

    def append(self, pieces: Mapping[str, bytes]) -> None:
        if pieces:
            with self._reaching():
                self._append([self._prefix + key for key in pieces], list(pieces.values()))

    def read_log(self, key: str) -> bytes:
        return self.get(key) or b""

    def clear_logs(self, keys: Sequence[str]) -> None:
        if keys:
            with self._reaching():
                self._client.unlink(*(self._prefix + key for key in keys))

    def identity(self) -> str:
        with self._reaching():
            return str(self._client.info("server").get("run_id"))

    def tidy(self) -> None:
        """The server does it."""

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (redis.AuthenticationError, redis.exceptions.NoPermissionError) as error:
            raise CaselinkError(
                f"Redis refused this user ({type(error).__name__}). Check the URL, redis_password and its rights."
            ) from None
        except redis.RedisError as error:
            cause = hide_secrets(str(error), self._secrets).rstrip(".")
            raise Outage("redis", f"Redis did not complete a request: {cause}.") from None
