"""Examples in, ONNX graphs out: one learner for each architecture. Only training imports these."""
