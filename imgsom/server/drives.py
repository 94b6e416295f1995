"""This machine's drives, from its table of mounts. Nothing here touches a drive itself."""

import ctypes
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

import psutil

# File systems that only this machine writes to, so that it hears of every change.
_LOCAL = frozenset(
    """apfs bcachefs btrfs ecryptfs exfat ext2 ext3 ext4 f2fs fuseblk hfs hfsplus jfs msdos ntfs
    ntfs3 overlay ramfs refs tmpfs vfat xfs zfs""".split()
)
_SYSTEM = """/System /bin /boot /dev /efi /etc /home /lib /nix /opt /private /proc /root /run /sbin
    /snap /sys /tmp /usr /var""".split()


@dataclass(frozen=True)
class Drive:
    path: Path
    """Where it is mounted."""
    can_be_watched: bool
    """Whether the system tells of its changes, and lets it be ejected meanwhile."""

    @property
    def is_the_users(self) -> bool:
        """A disk, card or share that may hold photos, as opposed to a part of the system."""
        if sys.platform == "win32":
            return True
        if self.path.is_relative_to("/run/media") or self.path.name == "gvfs":
            return True
        return self.path != Path("/") and not any(map(self.path.is_relative_to, _SYSTEM))


def drives() -> list[Drive]:
    """Outer ones first."""
    if sys.platform == "win32":
        # By letter: psutil would ask each drive for its name, and wait for one that is down.
        letters = ctypes.windll.kernel32.GetLogicalDrives()
        names = [f"{one}:" for bit, one in enumerate(ascii_uppercase) if letters >> bit & 1]
        # A watch holds its folder open, which keeps Windows from ejecting the drive, and a USB
        # disk calls itself fixed. Only the system's own drive is sure never to be ejected.
        system = os.environ.get("SYSTEMDRIVE", "C:").upper()
        found = {Path(name, os.sep): name == system for name in names}
    else:
        mounts = psutil.disk_partitions(all=True)
        found = {Path(mount.mountpoint): mount.fstype in _LOCAL for mount in mounts}
    return [Drive(*one) for one in sorted(found.items())]
