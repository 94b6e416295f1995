"""What a folder's entries are, where Windows and macOS say it differently from Linux."""

import os
import stat
import struct
import sys
from collections.abc import Iterator

_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT
# Of FILE_ID_BOTH_DIR_INFO: NextEntryOffset, ChangeTime, FileNameLength and FileId.
# The name follows.
_WINDOWS_ENTRY = struct.Struct("<I28xq20xI32xq")
_SECONDS_FROM_1601_TO_1970 = 11_644_473_600


def has_hidden_attribute(status: os.stat_result) -> bool:
    """As `AppData` has on Windows, and `~/Library` on macOS."""
    attributes, flags = getattr(status, "st_file_attributes", 0), getattr(status, "st_flags", 0)
    return bool(attributes & stat.FILE_ATTRIBUTE_HIDDEN or flags & stat.UF_HIDDEN)


def is_link(entry: os.DirEntry[bytes]) -> bool:
    """A symbolic link or a junction. A volume mounted on a folder has the same tag, and is none."""
    if entry.is_symlink():
        return True
    if getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) != _JUNCTION:
        return False
    return not os.readlink(entry.path).startswith(rb"\\?\Volume{")


def stub_for(name: str) -> str | None:
    """The file that `.name.icloud` stands for, which is how iCloud evicts before macOS 14."""
    return name[1 : -len(".icloud")] if name[:1] == "." and name.endswith(".icloud") else None


def is_bare(folder: bytes) -> bool:
    """Whether a folder is absent, unreadable, or holds hidden names only."""
    try:
        with os.scandir(folder) as entries:
            return all(entry.name[:1] == b"." for entry in entries)
    except OSError:
        return True


def changes_and_inodes(folder: bytes) -> dict[bytes, tuple[float, int]]:
    """By name, where `DirEntry.stat` lacks them.

    On Windows its `st_ctime` is the creation time and its `st_ino` is 0. One listing of another
    kind has both, where `os.stat` would open every file.
    """
    found = {}
    for listing in _windows_listings(folder):
        start, step = 0, 1
        while step:
            step, changed, length, inode = _WINDOWS_ENTRY.unpack_from(listing, start)
            name = listing[start + _WINDOWS_ENTRY.size : start + _WINDOWS_ENTRY.size + length]
            seconds = changed / 1e7 - _SECONDS_FROM_1601_TO_1970
            found[os.fsencode(name.decode("utf-16-le", "surrogatepass"))] = seconds, inode
            start += step
    return found


def _windows_listings(folder: bytes) -> Iterator[bytes]:
    """Nothing on other systems, or where the file system has no such listing."""
    if sys.platform == "win32":
        import ctypes
        from ctypes.wintypes import HANDLE

        list_folder, share_all, open_existing, allow_folders, id_both_directory = (
            1,
            7,
            3,
            1 << 25,
            10,
        )
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateFileW.restype = HANDLE
        opened = kernel.CreateFileW(
            os.fsdecode(folder), list_folder, share_all, None, open_existing, allow_folders, None
        )
        handle, buffer = HANDLE(opened), ctypes.create_string_buffer(1 << 16)
        if handle.value != HANDLE(-1).value:
            try:
                while kernel.GetFileInformationByHandleEx(
                    handle, id_both_directory, buffer, len(buffer)
                ):
                    yield buffer.raw
            finally:
                kernel.CloseHandle(handle)
    yield from ()
