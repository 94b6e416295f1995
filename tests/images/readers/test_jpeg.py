import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import imgsom
from fixtures.photos import draw
from imgsom.images import decode
from tests.images.files import difference, exif_of, saved, xmp_of

PHOTO = draw(8, (640, 480))
KINDS = {
    "baseline": saved(PHOTO, "JPEG"),
    "progressive": saved(PHOTO, "JPEG", progressive=True),
    "restarts": saved(PHOTO, "JPEG", restart_marker_rows=1),
    "grey": saved(PHOTO.convert("L"), "JPEG", optimize=True),
}
kinds = st.sampled_from(list(KINDS))


def segment(marker, body):
    return bytes([0xFF, marker]) + struct.pack(">H", len(body) + 2) + body


@given(kinds, st.sampled_from([b"", b"\xff", b"\xff\xd9"]), st.integers(0, 100), st.booleans())
def test_whatever_follows_the_last_scan_changes_nothing(kind, end, seed, is_padded):
    video = b"\0\0\0\x18ftypmp42" + np.random.default_rng(seed).bytes(20_000) if seed else b""
    decoded, whole = decode(KINDS[kind][:-2] + end + video + bytes(900 * is_padded)), KINDS[kind]
    assert np.array_equal(decoded.picture, decode(whole).picture)
    assert not decoded.facts.truncated


@given(kinds, st.floats(0.7, 0.99), st.sampled_from([0, 50_000]))
def test_a_cut_file_shows_what_is_there_and_is_marked(kind, share, padding):
    data = KINDS[kind]
    decoded = decode(data[: int(share * len(data))] + bytes(padding))
    assert difference(decoded.picture[:100], decode(data).picture[:100]) < 3
    assert decoded.facts.truncated


@pytest.mark.parametrize(
    ("kind", "marker"), [("progressive", b"\xff\xda"), ("restarts", b"\xff\xd3")], ids=repr
)
def test_a_cut_just_before_a_marker_is_marked(kind, marker):
    assert decode(KINDS[kind][: KINDS[kind].rindex(marker)]).facts.truncated


def test_a_cut_file_that_was_given_an_end_marker_is_still_marked():
    assert decode(KINDS["baseline"][:-2000] + b"\xff\xd9").facts.truncated


def test_a_mostly_missing_picture_is_refused():
    with pytest.raises(imgsom.ImageError, match="more than half"):
        decode(KINDS["baseline"][: len(KINDS["baseline"]) // 4])


@pytest.mark.parametrize("lacking", [0, 2])
@pytest.mark.parametrize("progressive", [False, True])
def test_middle_grey_is_not_taken_for_missing(lacking, progressive):
    data = saved(Image.new("RGB", (300, 200), (128, 128, 128)), "JPEG", progressive=progressive)
    assert not decode(data[: len(data) - lacking]).facts.truncated


@pytest.mark.parametrize(
    "extra",
    [
        segment(0xE0, b"JFIF"),
        segment(0xE2, b"ICC_PROFILE\0"),
        segment(0xE2, b"ICC_PROFILE\0\1\1" + b"nonsense" * 40),
        segment(0xE2, b"MPF\0MM\0*\0\0\0\x08\xff"),
        segment(0xED, b"Photoshop 3.0\08BIM\4\4"),
        segment(0xEE, b"Adobe"),
        segment(0xE1, b"x" * 65_000) * 50,
    ],
    ids=len,
)
def test_broken_or_large_segments_do_not_cost_the_picture(extra):
    data = KINDS["baseline"]
    assert np.array_equal(decode(data[:2] + extra + data[2:]).picture, decode(data).picture)


@pytest.mark.parametrize("is_too_long", [False, True])
def test_a_wrong_length_of_the_exif_segment_costs_neither_picture_nor_orientation(is_too_long):
    data, thumbnail = KINDS["baseline"], saved(draw(1, (16, 12)), "JPEG")
    body = exif_of({"Orientation": 6}).tobytes() + bytes(100) + thumbnail
    stated = len(body) + 2 + (300 if is_too_long else -len(thumbnail) - 50)
    broken = data[:2] + b"\xff\xe1" + struct.pack(">H", stated) + body + data[2:]
    assert np.array_equal(decode(broken).picture, np.rot90(decode(data).picture, -1))


def test_the_exif_thumbnail_never_stands_in_for_a_missing_picture():
    header = b"\xff\xd8" + segment(0xE1, b"Exif\0\0" + saved(draw(1), "JPEG"))
    with pytest.raises(imgsom.ImageError, match="damaged"):
        decode(header)


def test_a_gain_map_or_a_depth_map_is_no_frame():
    def frames(second, **options):
        second.encoderinfo = options
        return decode(saved(draw(1), "MPO", save_all=True, append_images=[second])).facts.frames

    assert frames(draw(2)) == 2
    assert frames(draw(2, (48, 32))) == 1
    assert frames(draw(2).convert("L")) == 1
    assert frames(draw(2), xmp=xmp_of('hdrgm:Version="1.0"')) == 1
