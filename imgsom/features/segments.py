"""Regions from a graph-based segmentation, described by colour, size and position."""

import cv2
import numpy as np

from imgsom.features.base import Extractor, Floats, Picture
from imgsom.features.histograms import root_shares, soft_bins

# Small enough to average texture away, large enough to keep a blob of 1% of the picture.
_SIDE = 48
_MOST_REGIONS = 48
_LIGHTNESS = np.linspace(25, 230, 4)
_CHROMA = np.array([-36, -12, 0, 12, 36]) + 128
_LOG_SHARES = np.log([0.006, 0.04, 0.25])
_HEIGHTS = np.array([0.2, 0.8])
_THIRDS = np.array([0.2, 0.5, 0.8])
_POSITION_WEIGHT = 0.5


class Segments(Extractor):
    """The largest regions vote, by area, for bins of colour x size, colour x height and position.

    Votes are summed, so the order of the regions does not matter. The segmentation is
    Felzenszwalb and Huttenlocher's, in CIELAB.
    """

    name = "segments"
    summary = "Regions by colour, size and position; tells blobs apart, but is blind to texture"

    def extract(self, picture: Picture) -> Floats:
        share, (lightness, a, b, row, column) = _largest_regions(picture)
        colour = np.einsum(
            "ri,rj,rk->rijk",
            soft_bins(lightness, _LIGHTNESS),
            *soft_bins(np.stack([a, b]), _CHROMA),
        ).reshape(len(share), -1)
        votes = colour * share[:, None]
        size = soft_bins(np.log(share), _LOG_SHARES)
        position = np.einsum(
            "r,ri,rj,rk->ijk", share, size, soft_bins(row, _THIRDS), soft_bins(column, _THIRDS)
        )
        return np.concatenate(
            [
                root_shares((votes.T @ size).ravel()),
                root_shares((votes.T @ soft_bins(row, _HEIGHTS)).ravel()),
                root_shares(position.ravel()) * np.float32(_POSITION_WEIGHT),
            ]
        )


def _largest_regions(picture: Picture) -> tuple[np.ndarray, np.ndarray]:
    """Each region's share of the area (r,), and its mean L, a, b, row and column (5, r)."""
    from skimage.segmentation import felzenszwalb

    small = cv2.resize(picture, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(small, cv2.COLOR_RGB2Lab)
    # Shading changes lightness within one object, so colour decides more.
    labels = felzenszwalb(lab / [510, 255, 255], scale=12, sigma=0, min_size=6).ravel()
    areas = np.bincount(labels)
    rows, columns = (np.indices((_SIDE, _SIDE)) + 0.5) / _SIDE
    planes = [*lab.transpose(2, 0, 1), rows, columns]
    means = np.stack([np.bincount(labels, plane.ravel()) / areas for plane in planes])
    # By a threshold and not by rank, so that ties in area do not depend on the regions' order.
    kept = areas >= np.sort(areas)[-_MOST_REGIONS:][0]
    return areas[kept] / labels.size, means[:, kept]
