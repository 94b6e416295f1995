"""Fetching a model's files over plain HTTP, since the hub's own client cannot resume."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

_HUB = "https://huggingface.co"
_CHUNK = 2**18
_TIMEOUT = 30


class DownloadError(Exception):
    """Its text completes "cannot download the model: "."""


@dataclass(frozen=True)
class HubFile:
    repository: str
    revision: str
    name: str
    size: int
    sha256: str

    def is_at(self, path: Path) -> bool:
        """By its size alone."""
        return size_of(path) == self.size

    def is_intact(self, path: Path) -> bool:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256

    @property
    def in_hub_cache(self) -> Path:
        """Where Hugging Face's client would have put it, for another program or an older imgsom."""
        caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
        home = os.environ.get("HF_HOME") or f"{caches}/huggingface"
        cache = Path(os.environ.get("HF_HUB_CACHE") or f"{home}/hub").expanduser()
        folder = cache / f"models--{self.repository.replace('/', '--')}"
        return folder / "snapshots" / self.revision / self.name


def size_of(path: Path) -> int:
    """0 for a file that is not there."""
    try:
        return path.stat().st_size
    except OSError:
        return 0


def download(wanted: HubFile, path: Path, received: Callable[[int], None]) -> None:
    """Complete the file at `path`, and verify it. `received` is told its size as it grows."""
    while (before := size_of(path)) < wanted.size:
        try:
            _append(wanted, path, received)
        except DownloadError:
            if size_of(path) <= before:  # a connection that drops is fine while it gets further
                raise
        if size_of(path) <= before:
            raise DownloadError(f"the server sent only a part of {wanted.name}")
    if not wanted.is_intact(path):
        path.unlink()
        raise DownloadError(f"{wanted.name} arrived damaged, and was deleted")


def _append(wanted: HubFile, path: Path, received: Callable[[int], None]) -> None:
    import httpx2

    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
        raise DownloadError("HF_HUB_OFFLINE is set")
    hub = (os.environ.get("HF_ENDPOINT") or _HUB).rstrip("/")
    url = f"{hub}/{wanted.repository}/resolve/{wanted.revision}/{wanted.name}"
    headers = {"Range": f"bytes={size_of(path)}-", "Accept-Encoding": "identity"}
    try:
        client = httpx2.Client(follow_redirects=True, timeout=_TIMEOUT)
    except Exception as error:
        raise DownloadError(f"check the proxy's and certificates' settings ({error})") from error
    try:
        with client, client.stream("GET", url, headers=headers) as response:
            if not response.is_success:
                raise DownloadError(f"{hub} answered {response.status_code} for {wanted.name}")
            is_the_rest = response.status_code == httpx2.codes.PARTIAL_CONTENT
            with path.open("ab" if is_the_rest else "wb") as file:
                for chunk in response.iter_bytes(_CHUNK):
                    file.write(chunk)
                    if file.tell() > wanted.size:
                        return
                    received(file.tell())
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise DownloadError(f"no connection to {hub} ({error or type(error).__name__})") from error
