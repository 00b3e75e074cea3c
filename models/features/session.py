"""Opening an ONNX graph in onnxruntime."""

import os
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, on import
import onnxruntime


def open_session(graph: Path | bytes, threads: int) -> Any:
    """A session that threads may share. Given bytes, it keeps them: a large graph should come as a path."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # An idle thread that spins would take its core from the keypoints, which are found meanwhile.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
