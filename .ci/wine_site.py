"""The `sitecustomize` of `.ci/windows`: OpenCV gets no threads, since they throw under Wine.

That waits for the first import of `cv2`, because some tests check that a command never loads it.
"""

import sys
from importlib.machinery import PathFinder, SourceFileLoader


class WithoutThreads(SourceFileLoader):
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
