import uuid
from pathlib import Path

import pytest

from caselink.schemas.settings import Settings


@pytest.fixture
def embedded(tmp_path: Path) -> Settings:
    return Settings(data=tmp_path / "data")


@pytest.fixture
def served(tmp_path: Path, kafka, redis_server) -> Settings:
    """Real Kafka and Redis, under a prefix that no other test has."""
    prefix = f"{uuid.uuid4().hex[:8]}."
    return Settings(data=tmp_path / "data", kafka=kafka.address, redis=redis_server.url, prefix=prefix, partitions=3)


@pytest.fixture(params=["embedded", "served"])
def either(request: pytest.FixtureRequest) -> Settings:
    return request.getfixturevalue(request.param)
