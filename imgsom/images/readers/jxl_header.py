"""The header of a JPEG XL codestream. The decoder tells little of it, and only after decoding."""

from dataclasses import dataclass

from imgsom.images.colour_spaces import ColourSpace, from_code_points

# A field with two leading bits that choose among four (offset, further bits).
_Choices = tuple[tuple[int, int], ...]
_SIDE: _Choices = ((1, 9), (1, 13), (1, 18), (1, 30))
_PREVIEW_SIDE: _Choices = ((1, 6), (65, 8), (321, 10), (1345, 12))
_ENUM: _Choices = ((0, 0), (1, 0), (2, 4), (18, 6))
_ASPECTS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_ALPHA, _SPOT_COLOUR, _COLOUR_FILTER = 0, 2, 5
_RGB, _D65, _CUSTOM = 0, 1, 2
_LONGEST_HEADER = 4096


@dataclass(frozen=True)
class Header:
    size: tuple[int, int]
    """Before orientation."""
    orientation: int = 1
    is_animated: bool = False
    is_premultiplied: bool = False
    hdr_space: ColourSpace | None = None


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "little")

    def take(self, count: int = 1) -> int:
        value, self._rest = self._rest & ((1 << count) - 1), self._rest >> count
        return value

    def choose(self, *choices: tuple[int, int]) -> int:
        offset, count = choices[self.take(2)]
        return offset + self.take(count)


def read_header(codestream: bytes) -> Header:
    """The SizeHeader and ImageMetadata of ISO/IEC 18181-1."""
    bits = _Bits(codestream[2:_LONGEST_HEADER])
    size = _size(bits)
    if bits.take():  # all default
        return Header(size)
    orientation, is_animated = 1, False
    if bits.take():
        orientation = bits.take(3) + 1
        if bits.take():
            _size(bits)  # at which to display it
        if bits.take():
            _skip_preview_size(bits)
        if is_animated := bool(bits.take()):
            _skip_animation(bits)
    _skip_bit_depth(bits)
    bits.take()
    extra_channels = bits.choose((0, 0), (1, 0), (2, 4), (1, 12))
    premultiplied = [_is_premultiplied_alpha(bits) for _ in range(extra_channels)]
    bits.take()
    return Header(size, orientation, is_animated, any(premultiplied), _hdr_space(bits))


def _size(bits: _Bits) -> tuple[int, int]:
    in_eighths = bits.take()

    def side() -> int:
        return 8 * (bits.take(5) + 1) if in_eighths else bits.choose(*_SIDE)

    height = side()
    if not (aspect := bits.take(3)):
        return side(), height
    wide, high = _ASPECTS[aspect - 1]
    return height * wide // high, height


def _skip_preview_size(bits: _Bits) -> None:
    in_eighths = bits.take()
    side = ((16, 0), (32, 0), (1, 5), (33, 9)) if in_eighths else _PREVIEW_SIDE
    bits.choose(*side)
    if not bits.take(3):
        bits.choose(*side)


def _skip_animation(bits: _Bits) -> None:
    bits.choose((100, 0), (1000, 0), (1, 10), (1, 30))  # ticks in a second, as a fraction
    bits.choose((1, 0), (1001, 0), (1, 8), (1, 10))
    bits.choose((0, 0), (0, 3), (0, 16), (0, 32))  # loops
    bits.take()


def _skip_bit_depth(bits: _Bits) -> None:
    is_float = bits.take()
    bits.choose((0, 0), (0, 0), (0, 0), (1, 6))
    bits.take(4 * is_float)


def _is_premultiplied_alpha(bits: _Bits) -> bool:
    """Read one extra channel."""
    if bits.take():  # all default
        return False
    kind = bits.choose(*_ENUM)
    _skip_bit_depth(bits)
    bits.choose((0, 0), (3, 0), (4, 0), (1, 3))  # its scale
    bits.take(8 * bits.choose((0, 0), (0, 4), (16, 5), (48, 10)))  # its name
    if kind == _SPOT_COLOUR:
        bits.take(64)
    elif kind == _COLOUR_FILTER:
        bits.choose((1, 0), (0, 2), (3, 4), (19, 8))
    return kind == _ALPHA and bool(bits.take())


def _hdr_space(bits: _Bits) -> ColourSpace | None:
    """Read the ColourEncoding. Any other is as the decoder's profile says."""
    is_default_or_profile = bits.take() or bits.take()
    if is_default_or_profile or bits.choose(*_ENUM) != _RGB or bits.choose(*_ENUM) != _D65:
        return None
    primaries = bits.choose(*_ENUM)
    if primaries == _CUSTOM or bits.take():  # or a plain gamma
        return None
    space = from_code_points(primaries, bits.choose(*_ENUM))
    return space if space and space.is_hdr else None
