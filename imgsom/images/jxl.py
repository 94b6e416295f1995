"""A JPEG XL file's size, from its header. The plug-in tells it only after decoding every pixel."""

from imgsom.errors import ImageError

_SIDE_BITS = (9, 13, 18, 30)
_ASPECTS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


def jxl_size(data: bytes) -> tuple[int, int]:
    """(width, height) before orientation, from the codestream's SizeHeader."""
    start = _codestream_start(data) + 2
    bits = int.from_bytes(data[start : start + 9], "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    in_eighths = take(1)

    def side() -> int:
        return 8 * (take(5) + 1) if in_eighths else take(_SIDE_BITS[take(2)]) + 1

    height = side()
    if not (aspect := take(3)):
        return side(), height
    wide, high = _ASPECTS[aspect - 1]
    return height * wide // high, height


def _codestream_start(data: bytes) -> int:
    if data.startswith(b"\xff\x0a"):
        return 0
    box = 0
    while box < len(data):
        length, kind, body = int.from_bytes(data[box : box + 4]), data[box + 4 : box + 8], box + 8
        if length == 1:
            length, body = int.from_bytes(data[body : body + 8]), body + 8
        if kind in (b"jxlc", b"jxlp"):
            return body + 4 * (kind == b"jxlp")  # a part starts with its number
        if length < 8:
            break
        box += length
    raise ImageError("damaged JXL file (no codestream)")
