"""The `caselink` command."""

import importlib
import pkgutil
import sys

from caselink import cli
from caselink.cli.app import app
from caselink.schemas.errors import CaselinkError


def main() -> None:
    """Runs a command. A fault that the user can put right is one message and exit status 1."""
    for module in pkgutil.iter_modules(cli.__path__):
        importlib.import_module(f"{cli.__name__}.{module.name}")
    try:
        app(prog_name="caselink")
    except CaselinkError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
