"""Pillow's plug-ins without its pixel limit, in whose place `Budget` stands.

That limit refuses ordinary files, such as an AVIF of 45 megapixels, and is a global that belongs
to the host program. So a subclass runs the plug-in's methods with globals of its own.
"""

from collections.abc import Mapping
from types import FunctionType, SimpleNamespace
from typing import TypeVar, cast

from PIL import Image, ImageFile

Plugin = TypeVar("Plugin", bound=type[ImageFile.ImageFile])


def unlimited(plugin: Plugin) -> Plugin:
    lifted = {"MAX_IMAGE_PIXELS": None}
    module = SimpleNamespace(**vars(Image) | lifted | _functions(vars(Image), **lifted))
    return cast(Plugin, type(plugin.__name__, (plugin,), _functions(vars(plugin), Image=module)))


def _functions(members: Mapping[str, object], **changes: object) -> dict[str, FunctionType]:
    """Copies of the functions among `members`, which see these `changes` to their globals."""
    copies = {}
    for name, one in members.items():
        if isinstance(one, FunctionType):
            names = one.__globals__ | changes
            copies[name] = FunctionType(
                one.__code__, names, name, one.__defaults__, one.__closure__
            )
            copies[name].__kwdefaults__ = one.__kwdefaults__
    return copies
