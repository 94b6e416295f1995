"""The methods of `Library` for further ways to ask: by region, colour, sketch and feedback."""

from imgsom.library.core import LibraryCore


class Asking(LibraryCore):
    """See `Library`."""
