"""The methods of `Library` for finding duplicates and outliers, sampling and exporting."""

from imgsom.library.core import LibraryCore


class Curating(LibraryCore):
    """See `Library`."""
