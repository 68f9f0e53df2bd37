"""What every training run needs from torch: a seed going in and an ONNX graph coming out."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Makes training repeatable, and leaves the caller's torch state as it was."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # Sums split across threads round differently on different machines.
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def export(network: torch.nn.Module, inputs: dict[str, torch.Tensor], outputs: list[str]) -> bytes:
    """The network as an ONNX graph. `inputs` are examples, in the order that `forward` takes them."""
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # The tracing exporter takes milliseconds, and writes no source paths into the graph.
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            content,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in [*inputs, *outputs]},
            dynamo=False,
        )
    return content.getvalue()
