"""A model on this machine: whether it is here, and getting it here once."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from imgsom.errors import ExtractorError
from imgsom.features.models.download import DownloadError, HubFile, download, size_of
from imgsom.features.models.manifest import is_whole, seal

CACHE_VARIABLE = "IMGSOM_MODELS"
DOWNLOADING = "Downloading the model"
CONVERTING = "Preparing the model"
WAITING = "Waiting for the model"

Progress = Callable[[str, int, int | None], None]


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    named = os.environ.get(CACHE_VARIABLE)
    return Path(named).expanduser() if named else user_cache_path("imgsom", False) / "models"


@dataclass(frozen=True)
class Model:
    """Only `prepare` uses the network, or writes anything."""

    name: str
    version: int
    """Raise it when `convert` writes other files."""
    files: Sequence[HubFile]
    """The weights first."""
    converted_size: int
    """Bytes, rounded up."""
    convert: Callable[[Mapping[str, Path], Path], Sequence[Callable[[], object]]]
    """From the files' paths by name, and an empty folder, to the steps that fill it."""

    @property
    def variable(self) -> str:
        """The environment variable that names a folder to stand in for the hub."""
        return f"IMGSOM_{self.name.upper()}_MODEL"

    @property
    def ready(self) -> bool:
        """Whether it is converted and whole."""
        return is_whole(self._folder)

    @property
    def download_size(self) -> int:
        """The bytes that `prepare` would still have to fetch."""
        if self.ready or self._stand_in:
            return 0
        lacking = [file for file in self.files if not file.is_at(file.in_hub_cache)]
        return sum(max(file.size - size_of(self._downloads / file.name), 0) for file in lacking)

    def prepare(self, progress: Progress = lambda *_: None) -> Path:
        """The converted model's folder, downloaded and converted first if need be.

        `progress` gets a stage, the bytes or steps done, and their total. It may raise to cancel,
        and the next call resumes the download. Failures are `ExtractorError`s.
        """
        folder = self._folder
        if is_whole(folder):
            return folder
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with _turn(folder.parent / f"{self.name}.lock", progress):
                if not is_whole(folder):
                    self._make(folder, progress)
        except DownloadError as error:
            raise ExtractorError(
                f"cannot download {self.files[0].repository}: {error}. Try again, or set "
                f"{self.variable} to a folder with its {_listed(self.files)}"
            ) from error
        except OSError as error:
            raise ExtractorError(
                f"cannot prepare the model in {folder.parent}: {error.strerror or error}. "
                f"{CACHE_VARIABLE} can name another folder for it"
            ) from error
        return folder

    @property
    def _stand_in(self) -> Path | None:
        named = os.environ.get(self.variable)
        return Path(named).expanduser() if named else None

    @property
    def _downloads(self) -> Path:
        return cache_folder() / f"{self.name}.download"

    @property
    def _folder(self) -> Path:
        return cache_folder() / f"{self.name}-{self.version}{self._variant}"

    @property
    def _variant(self) -> str:
        """A suffix for a stand-in with other weights, which must not pass for the real ones."""
        weights, folder = self.files[0], self._stand_in
        if folder is None or size_of(folder / weights.name) in (0, weights.size):
            return ""
        found = (folder / weights.name).stat()
        return f"-{found.st_size:x}-{found.st_mtime_ns:x}"

    def _make(self, folder: Path, progress: Progress) -> None:
        unfinished = folder.with_name(f"{self.name}.part")
        shutil.rmtree(unfinished, ignore_errors=True)
        needed = self.download_size + (0 if self._variant else self.converted_size)
        if (free := shutil.disk_usage(folder.parent).free) < needed:
            lack = f"it needs {needed / 1e6:,.0f} MB, and the disk has {free / 1e6:,.0f} MB free"
            raise OSError(errno.ENOSPC, lack)
        sources = self._from(self._stand_in) if self._stand_in else self._from_hub(progress)
        unfinished.mkdir()
        try:
            with self._blaming(sources):
                steps = self.convert(sources, unfinished)
            for done, step in enumerate(steps):
                progress(CONVERTING, done, len(steps))
                with self._blaming(sources):
                    step()
            seal(unfinished)
            shutil.rmtree(folder, ignore_errors=True)
            unfinished.rename(folder)
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)
        shutil.rmtree(self._downloads, ignore_errors=True)
        progress(CONVERTING, len(steps), len(steps))

    def _from(self, folder: Path) -> dict[str, Path]:
        if missing := [file for file in self.files if not size_of(folder / file.name)]:
            raise ExtractorError(
                f"{self.variable} names {folder}, which lacks {_listed(missing)} "
                f"of {missing[0].repository}"
            )
        for file in () if self._variant else self.files:
            if not file.is_intact(path := folder / file.name):
                raise ExtractorError(f"{path} is damaged; copy it again from {file.repository}")
        return {file.name: folder / file.name for file in self.files}

    def _from_hub(self, progress: Progress) -> dict[str, Path]:
        sources = {
            file.name: file.in_hub_cache
            for file in self.files
            if file.is_at(file.in_hub_cache) and file.is_intact(file.in_hub_cache)
        }
        lacking = [file for file in self.files if file.name not in sources]
        done, total = 0, sum(file.size for file in lacking)

        def received(size: int) -> None:
            progress(DOWNLOADING, done + size, total)

        for file in lacking:
            self._downloads.mkdir(exist_ok=True)
            sources[file.name] = path = self._downloads / file.name
            received(min(size_of(path), file.size))
            download(file, path, received)
            done += file.size
        return sources

    @contextmanager
    def _blaming(self, sources: Mapping[str, Path]) -> Iterator[None]:
        try:
            yield
        except (OSError, MemoryError):
            raise
        except Exception as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ExtractorError(
                f"the model in {sources[self.files[0].name].parent} is damaged, or is not "
                f"{self.files[0].repository}: {cause}"
            ) from error


def _listed(files: Sequence[HubFile]) -> str:
    return " and ".join(file.name for file in files)


@contextmanager
def _turn(path: Path, progress: Progress) -> Iterator[None]:
    """Exclude other threads and processes, in a wait that `progress` can cancel."""
    from filelock import FileLock, Timeout

    lock = FileLock(path)
    while not lock.is_locked:
        with suppress(Timeout):
            lock.acquire(timeout=0.2)
        if not lock.is_locked:
            progress(WAITING, 0, None)
    try:
        yield
    finally:
        lock.release()
