"""Errors that a user can act on. The CLI and the server show their text and no traceback."""


class ImgsomError(Exception):
    """Base of every expected failure."""


class ImageError(ImgsomError):
    """A file is not a picture that imgsom can read."""


class InputError(ImgsomError, ValueError):
    """An argument is wrong: a missing folder, an unknown name, a value out of range."""


class ExtractorError(InputError):
    """An extractor is unknown, lacks its packages or model, or returned no usable vector."""


class NotFoundError(ImgsomError, LookupError):
    """The library has no such photo, cell or folder."""


class LibraryError(ImgsomError):
    """A library cannot be opened or written."""
