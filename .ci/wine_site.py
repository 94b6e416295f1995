"""The `sitecustomize` of `.ci/windows`, which makes up for two ways in which Wine differs."""

import sys
import time
from importlib.machinery import PathFinder, SourceFileLoader


class WithoutThreads(SourceFileLoader):
    """OpenCV's threads throw. This waits for `cv2`, which some commands must never load."""

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name != "cv2":
            return None
        sys.meta_path.remove(cls)
        spec = PathFinder.find_spec(name)
        spec.loader = cls(name, spec.origin)
        return spec

    def exec_module(self, module):
        super().exec_module(module)
        module.setNumThreads(0)


sys.meta_path.insert(0, WithoutThreads)

# Dask waits to read the same time twice, as it would from the coarser clock of Windows.
time.time = lambda: time.time_ns() // 10**6 / 1000
