"""`Library`: the one interface that Python callers, the CLI and the server share."""

from imgsom.library.asking import Asking
from imgsom.library.curating import Curating


class Library(Asking, Curating):
    """A folder that holds what imgsom knows of a collection. It is made if it does not exist.

    workers: processes for long jobs; by default one for each core.
    progress: told of each step of long jobs.
    isolated: decode outside pictures in a worker, so that a crash costs that query alone.

    Threads may share one `Library`, and processes one folder.
    """
