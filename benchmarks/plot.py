"""Cost against size, from the figures of the latest runs."""

from pathlib import Path

from benchmarks.workshop import read

_LINES = {"caselink": "link_us", "exhaustive scan": "scan_us", "Splink": "splink_us"}


def plot_cost(folder: Path) -> None:
    """Writes cost.png, if anything has been linked."""
    from matplotlib.figure import Figure

    paths = [path for name in ("link", "ten-million") if (path := folder / f"{name}.jsonl").exists()]
    if not (rows := [row for path in paths for row in read(path)]):
        return
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for label, key in _LINES.items():
        measured = [row for row in rows if key in row]
        axes.loglog([row["reports"] for row in measured], [row[key] for row in measured], marker="o", label=label)
    axes.set(xlabel="Simulated reports held", ylabel="CPU microseconds for each new report", ylim=(10, None))
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(folder / "cost.png", dpi=110)
