import zlib

import numpy as np
import pytest

from fixtures.photos import draw
from imgsom.images import decode
from tests.images.files import chunk, saved, xmp_of

PLAIN = saved(draw(1))
AFTER_HEADER, BEFORE_END = 33, len(PLAIN) - 12
LARGE = zlib.compress(bytes(3_000_000))
CHUNKS = {
    "large text": chunk(b"zTXt", b"Comment\0\0" + LARGE),
    "large profile": chunk(b"iCCP", b"name\0\0" + LARGE),
    "much text": chunk(b"zTXt", b"Comment\0\0" + zlib.compress(bytes(900_000))) * 100,
    "wrong checksum": chunk(b"tEXt", b"Author\0Someone")[:-4] + bytes(4),
    "wrong length": chunk(b"tEXt", b"Author\0Someone")[:-7],
    "vast length": b"\x7f\xff\xff\xfftEXtAuthor\0Someone",
    "unknown compression": chunk(b"iCCP", b"name\0\7xyz"),
    "short gamma": chunk(b"gAMA", b"\1"),
    "short transparency": chunk(b"tRNS", b"\1"),
    "no frames": chunk(b"acTL", bytes(8)),
    "bad hexadecimal": chunk(b"tEXt", b"Raw profile type exif\0\nexif\n 4\nxyz"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CHUNKS)
@pytest.mark.parametrize("place", [AFTER_HEADER, BEFORE_END])
def test_no_other_chunk_costs_the_picture(name, place):
    decoded = decode(PLAIN[:place] + CHUNKS[name] + PLAIN[place:])
    assert np.array_equal(decoded.picture, draw(1))
    assert (decoded.facts.frames, decoded.facts.truncated) == (1, False)


def test_large_xmp_after_the_pixels_still_gives_its_date():
    xmp = xmp_of(elements=" " * 3_000_000 + "<xmp:CreateDate>2019-03-21</xmp:CreateDate>")
    text = chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(xmp))
    facts = decode(PLAIN[:BEFORE_END] + text + PLAIN[BEFORE_END:]).facts
    assert facts.taken == "2019-03-21T00:00:00"


@pytest.mark.parametrize("lacking", [5, 12, 16])
def test_a_file_that_lacks_only_its_end_is_whole(lacking):
    decoded = decode(PLAIN[:-lacking])
    assert np.array_equal(decoded.picture, draw(1))
    assert not decoded.facts.truncated
