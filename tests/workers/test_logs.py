import json
import subprocess
import sys


def logged(statements: str) -> tuple[str, list[dict]]:
    """Logging is set up once a process, so each case gets its own."""
    setup = "import logging; from caselink.workers.logs import *; configure_logs('debug', ['hunter2'])\n"
    text = subprocess.run([sys.executable, "-c", setup + statements], capture_output=True, text=True, check=True).stderr
    return text, [json.loads(line) for line in text.splitlines()]


def test_secrets_are_hidden_in_our_lines_and_in_libraries():
    text, lines = logged(
        "log.info('connecting', url='rediss://user:p%40ss@127.0.0.1:1/0', tries=2, error=OSError('bad hunter2'))\n"
        "logging.getLogger('kafka.net').warning('login with %s failed', 'hunter2')"
    )
    assert "hunter2" not in text and "p%40ss" not in text
    assert lines[0] | {"time": ""} == {
        "event": "connecting",
        "level": "info",
        "time": "",
        "url": "rediss://[hidden]@127.0.0.1:1/0",
        "tries": 2,
        "error": "OSError: bad [hidden]",
    }
    assert (lines[1]["logger"], lines[1]["event"]) == ("kafka.net", "login with [hidden] failed")


def test_an_error_that_could_quote_an_event_keeps_only_its_type_and_place():
    text, lines = logged(
        "try: {}['person-7']\n"
        "except KeyError: log.exception('failed'); logging.getLogger('kafka').exception('callback failed')\n"
        "logging.getLogger('kafka.producer').debug('Sending (key=%r)', 'person-7')"
    )
    assert "person-7" not in text
    assert [(line["error"], line["trace"]) for line in lines] == [("KeyError", "<string>:2")] * 2


def test_a_library_that_repeats_itself_is_heard_once_and_we_are_heard_every_time():
    _, lines = logged(
        "for port in range(3): logging.getLogger('kafka').error('port %d is shut', port); log.warning('waiting')\n"
        "logging.getLogger('kafka').error('login failed')"
    )
    assert [line["event"] for line in lines] == ["port 0 is shut", "waiting", "waiting", "waiting", "login failed"]
