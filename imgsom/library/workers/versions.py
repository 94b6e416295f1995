"""Keeping work from another machine whose imgsom would give other results."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from imgsom.errors import ExtractorError, InputError
from imgsom.features.registry import extractors_in_use


def for_the_same_versions(pickled: bytes) -> bytes:
    """A pickle that loads as `pickled` does, but raises InputError where a version is not ours.

    The package's own number does not rise with every change, so those of the decoder and of the
    extractors in use count too. The functions are local so that they are sent as code, and they
    use only names that every release has: any imgsom can then tell how it differs.
    """
    import cloudpickle

    names = [one.name for one in extractors_in_use() if one.travels or not one.batched]

    def versions() -> dict[str, object]:
        from contextlib import suppress
        from importlib.metadata import version

        from imgsom.features import get_extractor
        from imgsom.images import DECODER_VERSION

        found = {"imgsom": version("imgsom"), "the decoder": DECODER_VERSION}
        for name in names:
            with suppress(ExtractorError):  # work that needs an absent one fails by itself
                found[f"the extractor {name!r}"] = get_extractor(name).version
        return found

    def load(wanted: dict[str, object]) -> Any:
        differences = [
            f"{part} has version {found} there and {wanted[part]} here"
            for part, found in versions().items()
            if found != wanted[part]
        ]
        if differences:
            raise InputError(f"{', '.join(differences)}; install the same and restart the worker")
        return pickle.loads(pickled)

    return bytes(cloudpickle.dumps(_CalledOnLoading(load, versions())))


@dataclass(frozen=True)
class _CalledOnLoading:
    function: Callable[[Any], Any]
    argument: object

    def __reduce__(self) -> tuple[Callable[[Any], Any], tuple[object]]:
        return self.function, (self.argument,)
