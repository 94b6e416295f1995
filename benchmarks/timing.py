"""How every benchmark measures time and memory, and prints a table.

`python -m benchmarks.timing` prints the instruction sets that a figure taken now would use.
"""

import os
import statistics
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

AVX2_ONLY = {
    "OPENCV_CPU_DISABLE": "AVX512-SKX,AVX512-CLX,AVX_VNNI",
    "OPENCV_IPP": "avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
}
"""Each library reads its switch when it is imported. ONNX Runtime has none."""


class Stopwatch:
    """Runs from its making, until the end of its `with` block if it has one."""

    def __init__(self):
        self._start, self._end = self._now(), None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._end = self._now()

    @staticmethod
    def _now():
        return time.perf_counter(), time.process_time()

    @property
    def seconds(self):
        return (self._end or self._now())[0] - self._start[0]

    @property
    def processor_seconds(self):
        """Of all the threads of this process."""
        return (self._end or self._now())[1] - self._start[1]


def timed(call, repeats=1):
    """The shortest seconds of `repeats` calls, and the last result."""
    times = []
    for _ in range(repeats):
        watch = Stopwatch()
        result = call()
        times.append(watch.seconds)
    return min(times), result


def seconds(call):
    return timed(call)[0]


def best(call, repeats=3):
    return timed(call, repeats)[0]


def median(call, repeats=9):
    return statistics.median(seconds(call) for _ in range(repeats))


def peak_megabytes(pid="self"):
    """The peak resident size of a process under Linux, with the mapped files that it touched."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) / 1e3 for line in lines if line.startswith("VmHWM")), 0)


def allocated_megabytes(call):
    """The most that Python and NumPy held for a call."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def whole_process(*arguments):
    """Its seconds, and its peak megabytes without those of its children."""
    watch, peak = Stopwatch(), 0
    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    # Not from wait4, whose figure starts at the size of the parent.
    while process.poll() is None:
        peak = max(peak, peak_megabytes(process.pid))
        time.sleep(0.004)
    assert process.returncode == 0, arguments
    return watch.seconds, peak


def command(library, *arguments):
    """`whole_process` of an imgsom command."""
    return whole_process(sys.executable, "-m", "imgsom", *arguments, "--library", library)


def duration(seconds):
    return f"{seconds * 1e3:.0f} ms" if seconds < 0.9995 else f"{seconds:.1f} s"


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")


def instruction_sets():
    """What the libraries say that they use, so that a switch which does nothing shows."""
    import cv2
    import numpy as np
    from llvmlite.binding import get_host_cpu_name
    from threadpoolctl import threadpool_info

    return {
        "NumPy": np.show_config("dicts")["SIMD Extensions"]["found"][-1],
        "OpenCV": [name for name in cv2.getCPUFeaturesLine().split() if "?" not in name][-1],
        "BLAS": threadpool_info()[0].get("architecture"),
        "Numba": os.environ.get("NUMBA_CPU_NAME") or get_host_cpu_name(),
    }


if __name__ == "__main__":
    print(", ".join(f"{name}: {used.lstrip('*')}" for name, used in instruction_sets().items()))
