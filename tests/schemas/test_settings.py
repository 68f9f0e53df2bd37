import os
from pathlib import Path

import pytest

from caselink.schemas.errors import CaselinkError
from caselink.schemas.settings import Settings, load_settings


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch) -> Path:
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("CASELINK_")]:
        monkeypatch.delenv(name)
    return tmp_path / "caselink.toml"


def test_flags_beat_variables_which_beat_the_file(file, monkeypatch):
    file.write_text('zone = "Asia/Tokyo"\ntop = 3\nkafka = ["a:1", "b:2"]\n[console]\nport = 1\nhost = "::1"')
    monkeypatch.setenv("CASELINK_ZONE", "Europe/Paris")
    monkeypatch.setenv("CASELINK_TOP", "4")
    monkeypatch.setenv("CASELINK_CONSOLE__PORT", "2")
    monkeypatch.setenv("CASELINK_REDIS", "")
    settings = load_settings(zone="Europe/London", top=None)
    assert (settings.zone, settings.top, settings.kafka, settings.redis) == ("Europe/London", 4, "a:1,b:2", None)
    assert (settings.console.port, settings.console.host) == (2, "::1")
    assert Settings().top == 10


def test_a_file_saved_by_notepad_is_read(file):
    file.write_bytes(b"\xef\xbb\xbftop = 3\r\nprefix = 'a.'\r\n")
    assert load_settings().top == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"kafak = 'a:1'", "kafak .in caselink.toml.: there is no such setting; the nearest is kafka"),
        (b"[console]\nprot = 1", "nearest is console.port"),
        (b"top = ", "caselink.toml is not valid TOML"),
        ("top = 3".encode("utf-16"), "not UTF-8"),
        (b"zone = 'London'", "zone .* is not a time zone"),
        (b"kafka = 'PLAINTEXT://a:1'", "HOST:PORT"),
        (b"kafka = 'a:b'", "HOST:PORT"),
        (b"kafka_password = 'hunter2'", "go together"),
        (b"kafka_ca_file = 'missing.pem'", "kafka_ca_file .* file"),
        (b"redis = 'redis://:hunter2/x@host'", "percent-encoded"),
        (b"redis = 'redis://host'\nredis_ca_file = 'caselink.toml'", "rediss://"),
    ],
)
def test_a_fault_is_named_without_a_secret(file, content, message):
    file.write_bytes(content)
    with pytest.raises(CaselinkError, match=message) as raised:
        load_settings()
    assert "hunter2" not in str(raised.value)


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("CASELINK_TOP", "many")
    with pytest.raises(CaselinkError, match="CASELINK_TOP"):
        load_settings()


def test_a_named_file_must_exist(monkeypatch):
    monkeypatch.setenv("CASELINK_CONFIG", "other.toml")
    with pytest.raises(CaselinkError, match=r"other\.toml"):
        load_settings()


def test_secrets_are_known_and_never_shown():
    settings = Settings(redis="redis://:p%40ss@host", kafka_sasl="plain", kafka_username="u", kafka_password="hunter2")
    assert {"p@ss", "hunter2"} <= set(settings.secrets())
    assert not any(secret in repr(settings) + settings.model_dump_json() for secret in settings.secrets())
