"""Running converted graphs on ONNX Runtime, which is imported on first use."""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np

from imgsom.errors import ExtractorError
from imgsom.features.base import Floats
from imgsom.features.histograms import unit_length

_Item = TypeVar("_Item")

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_GPU_BATCH = 32
_loading = threading.Lock()


class Network:
    """A graph with one output. Threads may share it."""

    def __init__(self, path: Path, provider: str = _CPU) -> None:
        runtime = _runtime()
        options = runtime.SessionOptions()
        # Items side by side scale better than threads inside one, and leave no pool spinning.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4  # failures are raised too
        self._session = runtime.InferenceSession(path, options, [provider], enable_fallback=0)
        self.on_gpu = _CUDA in self._session.get_providers()

    def vectors(
        self,
        items: Sequence[_Item],
        inputs: Callable[[Sequence[_Item]], Mapping[str, np.ndarray]],
        *,
        batch: int = 1,
    ) -> Floats:
        """Unit vectors (n, d) of one or more items, which `inputs` prepares `batch` at a time."""
        batch = _GPU_BATCH if self.on_gpu else batch
        batches = [items[start : start + batch] for start in range(0, len(items), batch)]

        def run(some: Sequence[_Item]) -> Floats:
            return unit_length(self._session.run(None, inputs(some))[0])

        # OpenCV counts the cores that a container allows, and workers set it to one.
        threads = 1 if self.on_gpu else min(cv2.getNumThreads(), len(batches))
        if threads <= 1:
            return np.concatenate(list(map(run, batches)))
        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(run, batches)))


def network(path: Path, *, for_gpu: Path | None = None) -> Network:
    """The graph at `path` on the processor, or `for_gpu` where CUDA works. Each loads once."""
    with _loading:
        return _loaded(path, for_gpu)


def patches_of(pixels: np.ndarray, side: int) -> np.ndarray:
    """Pictures (n, h, w, 3) as squares of `side` pixels in reading order, each flattened."""
    count, height, width, _ = pixels.shape
    grid = pixels.reshape(count, height // side, side, width // side, side * 3)
    return grid.swapaxes(2, 3).reshape(count, -1, side * side * 3)


@cache
def _loaded(path: Path, for_gpu: Path | None) -> Network:
    if for_gpu and (on_gpu := _on_gpu(for_gpu)):
        return on_gpu
    try:
        return Network(path)
    except (ExtractorError, MemoryError):
        raise
    except Exception as error:
        raise ExtractorError(
            f"cannot load the model; delete {path.parent} to have it made again: {error}"
        ) from error


def _on_gpu(path: Path) -> Network | None:
    runtime = _runtime()
    if _CUDA in runtime.get_available_providers():
        try:
            with redirect_stdout(sys.stderr):  # it prints its troubles, which would spoil --json
                runtime.preload_dlls()
            loaded = Network(path, _CUDA)
        except Exception as error:
            cause = str(error)
        else:
            if loaded.on_gpu:
                return loaded
            cause = "CUDA did not start"
    elif any(distributions(name="onnxruntime-gpu")):
        cause = "onnxruntime has overwritten onnxruntime-gpu, so install the latter again"
    else:
        return None
    warnings.warn(f"the model runs without the GPU: {cause}", stacklevel=1)
    return None


@cache
def _runtime() -> Any:
    # Its builds report to Microsoft unless this is set before they start.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
    except ImportError as error:
        cure = "; install Microsoft's Visual C++ Redistributable" if os.name == "nt" else ""
        raise ExtractorError(f"ONNX Runtime does not start ({error}){cure}") from error
    onnxruntime.disable_telemetry_events()  # older builds for Windows ignore the variable
    return onnxruntime
