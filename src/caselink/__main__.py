"""`python -m caselink`."""

from caselink.cli.main import main

main()
