"""Runs an exported ONNX graph, so that serving needs no torch."""

import numpy as np
import onnxruntime


class Graph:
    """One network. The first axis of every input and output is the batch."""

    def __init__(self, content: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # The graphs are small, and scale comes from more workers: more threads would only spin.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        self._inputs = {node.name for node in self._session.get_inputs()}

    def __call__(self, **inputs: np.ndarray) -> list[np.ndarray]:
        """The outputs, in order. Export drops inputs that the network never reads, and so does this."""
        outputs: list[np.ndarray] = self._session.run(None, {name: inputs[name] for name in self._inputs})
        return outputs
