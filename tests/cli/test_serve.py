import pytest
from typer.testing import CliRunner

import caselink.cli.serve  # noqa: F401
from caselink.cli.app import app
from caselink.schemas.errors import CaselinkError


@pytest.mark.parametrize(("flags", "cause"), [(["--host", "0.0.0.0"], "without sign-in"), ([], "holds no model")])
def test_serve_says_why_it_will_not_start(tmp_path, monkeypatch, flags, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("caselink.workers.logs.configure_logs", lambda *_: None)
    with pytest.raises(CaselinkError, match=cause):
        CliRunner().invoke(app, ["serve", *flags], catch_exceptions=False)
    assert list(tmp_path.iterdir()) == []
