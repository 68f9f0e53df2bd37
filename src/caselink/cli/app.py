"""The command tree. Each module beside this one hangs its commands on it."""

import typer


def _group(summary: str) -> typer.Typer:
    return typer.Typer(help=summary, no_args_is_help=True, pretty_exceptions_enable=False, add_completion=False)


app = _group("Find the earlier crimes most likely to be the same offender's, and say why. Start with `caselink demo`.")
train = _group("Train a model and write its folder.")
evaluate = _group("Measure a model on held-out data, as HTML and JSON.")
audit = _group("Compare a model's errors between groups.")
simulate = _group("Write simulated data of any size.")
work = _group("Run a worker. Start more to scale.")
publish = _group("Send a file of events to the workers.")

app.add_typer(train, name="train", rich_help_panel="Models")
app.add_typer(evaluate, name="evaluate", rich_help_panel="Models")
app.add_typer(audit, name="audit", rich_help_panel="Models")
app.add_typer(simulate, name="simulate", rich_help_panel="Files")
app.add_typer(work, name="work", rich_help_panel="Stream")
app.add_typer(publish, name="publish", rich_help_panel="Stream")
