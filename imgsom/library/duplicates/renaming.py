"""Renaming a file without ever replacing another, which `os.rename` does on Linux and macOS."""

import ctypes
import errno
import os
import sys

_AT_FDCWD, _RENAME_NOREPLACE = -100, 1  # Linux
_RENAME_EXCL = 4  # macOS
_NOT_OFFERED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


def rename_new(source: str, target: str) -> None:
    """Raises FileExistsError if the name is taken, and OSError for another volume."""
    if sys.platform != "win32":
        if not (code := _rename_exclusively(os.fsencode(source), os.fsencode(target))):
            return
        # NFS and some other file systems have no such call, so there it takes two steps.
        if code in _NOT_OFFERED:
            code = errno.EEXIST if os.path.lexists(target) else 0
        if code:
            raise OSError(code, os.strerror(code), source)
    os.rename(source, target)


def _rename_exclusively(source: bytes, target: bytes) -> int:
    """The error's number, or 0."""
    system = ctypes.CDLL(None, use_errno=True)
    if hasattr(system, "renamex_np"):
        failed = system.renamex_np(source, target, _RENAME_EXCL)
    elif hasattr(system, "renameat2"):
        failed = system.renameat2(_AT_FDCWD, source, _AT_FDCWD, target, _RENAME_NOREPLACE)
    else:
        return errno.ENOSYS
    return ctypes.get_errno() if failed else 0
