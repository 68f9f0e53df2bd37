"""Progress bars for long work."""

from collections.abc import Iterator
from contextlib import contextmanager

from caselink.schemas.progress import Progress


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar a stage, on standard error, so that standard output stays clean for pipes."""
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True)
    tasks: dict[str, rich.progress.TaskID] = {}
    with rich.progress.Progress(console=console, refresh_per_second=4, disable=not console.is_terminal) as bars:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=None)
            bars.update(tasks[stage], completed=done, total=total or None)

        yield show
