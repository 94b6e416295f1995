"""Animations and documents of several pages, whole and cut."""

import numpy as np
import pytest

import imgsom
from fixtures.photos import draw
from fixtures.tiff import LONG, Tiff
from imgsom.images import decode
from tests.images.files import FORMATS, exif_of, saved


def animation(format, **options):
    later = [draw(seed) for seed in (2, 3)]
    return saved(draw(1), format, save_all=True, append_images=later, **options)


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "TIFF", "MPO", "AVIF", "HEIF"])
def test_frames_are_counted(format):
    facts = decode(animation(format)).facts
    assert (facts.frames, facts.truncated) == (3, False)


@pytest.mark.parametrize("format", FORMATS)
def test_a_still_with_a_video_appended_is_one_whole_frame(format):
    data = saved(draw(1), format)
    video = b"\0\0\0\x10ftypmp42\0\0\0\0\0\0\x13\x90mdat" + np.random.default_rng(0).bytes(5000)
    assert decode(data + video).facts == decode(data).facts
    assert (decode(data).facts.frames, decode(data).facts.truncated) == (1, False)


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("share", [0.6, 0.9])
def test_a_file_cut_after_its_first_frame_is_read_and_marked(format, share):
    data = animation(format)
    decoded = decode(data[: int(share * len(data))])
    assert np.array_equal(decoded.picture, decode(data).picture)
    assert decoded.facts.truncated
    assert decoded.facts.frames > 1


@pytest.mark.parametrize("format", FORMATS[1:])
def test_a_file_cut_within_its_only_frame_is_refused(format):
    data = saved(draw(1, (200, 200)), format)
    with pytest.raises(imgsom.ImageError, match="damaged"):
        decode(data[: len(data) * 3 // 4])


def test_a_gif_without_its_last_bytes_and_a_webp_cut_in_its_exif_are_whole():
    webp = saved(draw(1), "WEBP", exif=exif_of({"Make": "x" * 100}).tobytes())
    for data, lacking in ((animation("GIF"), 1), (animation("GIF"), 2), (webp, 50)):
        decoded = decode(data[:-lacking])
        assert np.array_equal(decoded.picture, decode(data).picture)
        assert not decoded.facts.truncated


def test_thumbnails_and_alpha_are_no_frames():
    assert decode(saved(draw(1, (200, 200)), "HEIF", thumbnails=[64])).facts.frames == 1
    clear = draw(1).convert("RGBA")
    clear.putalpha(100)
    assert decode(saved(clear, "HEIF")).facts.frames == 1
    tiff = Tiff()
    page, small = (
        tiff.picture(image.size, [image.tobytes()], 8, 2) for image in (draw(1), draw(1, (8, 8)))
    )
    decoded = decode(tiff.file(small | {254: (LONG, [1])}, tiff.directory(page)))
    assert np.array_equal(decoded.picture, draw(1))
    assert decoded.facts.frames == 1
