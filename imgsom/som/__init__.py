"""Self-organizing maps for any vectors, and the mosaic that gives each vector a slot.

Importing this package loads NumPy only. Online training loads Numba when used, the mosaic OpenCV,
and `imgsom.som.plots` needs Matplotlib.
"""

from imgsom.som.batch import MapBlocks, unit_sums
from imgsom.som.estimator import SOM
from imgsom.som.grid import Grid, choose_shape
from imgsom.som.layout import mosaic, refine_mosaic, rough_mosaic
from imgsom.som.metrics import regions, u_matrix
from imgsom.som.nearest import nearest_units
from imgsom.som.schedules import Step
from imgsom.threads import map_in_threads

__all__ = [
    "SOM",
    "Grid",
    "MapBlocks",
    "Step",
    "choose_shape",
    "map_in_threads",
    "mosaic",
    "nearest_units",
    "refine_mosaic",
    "regions",
    "rough_mosaic",
    "u_matrix",
    "unit_sums",
]
