import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont, ImageOps

from fixtures import light_edits as edits
from fixtures import reuses as reuse
from imgsom.copies import Edit, Shot, find_copies, find_groups, in_memory
from imgsom.images import load_image, pack, unpack
from tests.copies.scenes import NAMES, photo, stored


def groups_of(images):
    return find_copies([stored(image) for image in images])


@pytest.mark.parametrize("edit", edits.EDITS)
def test_each_edit_is_grouped_with_its_original_and_nothing_else(edit):
    rng = np.random.default_rng(0)
    originals = [photo(name) for name in NAMES]
    copies = [edits.edited_file(image, edit, rng)[0] for image in originals]
    groups = sorted(map(sorted, groups_of(originals + copies)))
    assert groups == [[n, n + len(NAMES)] for n in range(len(NAMES))]


@pytest.mark.parametrize("edit", reuse.EDITS)
def test_a_reused_photo_is_grouped_behind_its_original(edit):
    rng = np.random.default_rng(0)
    originals = [photo(name) for name in NAMES]
    groups = groups_of(originals + [reuse.edited_file(image, edit, rng)[0] for image in originals])
    assert all(abs(second - first) == len(NAMES) for first, second in groups)
    # One may fail, as a crop of the rocket's empty sky must.
    assert sum(first < second for first, second in groups) >= len(NAMES) - 1


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (reuse.thumbnail, Edit.NONE),
        (reuse.crop, Edit.CROPPED),
        (
            lambda image, _: image.rotate(6, Image.BICUBIC).crop((30, 30, 370, 237)),
            Edit.CROPPED | Edit.STRAIGHTENED,
        ),
        (reuse.add_margins, Edit.MARGINS),
        (reuse.in_a_frame, Edit.MARGINS),
        (reuse.screenshot, Edit.SCREENSHOT),
        (reuse.stick, Edit.STICKERED),
        (lambda image, _: image.resize((224, 224)), Edit.SQUARED | Edit.STRETCHED),
        (
            lambda image, _: ImageOps.colorize(image.convert("L"), "navy", "wheat"),
            Edit.FILTERED | Edit.TONED,
        ),
    ],
)
def test_a_copy_says_what_was_done_to_it(edit, expected):
    image = photo("coffee")
    pictures = [stored(image), stored(edit(image, np.random.default_rng(1)))]
    [group] = find_groups(*in_memory(pictures), [Shot()] * 2)
    assert [(one, traits.edits) for one, traits in group.items()] == [(0, Edit.NONE), (1, expected)]


@pytest.mark.parametrize("edit", [reuse.screenshot, reuse.in_a_frame, reuse.stick])
def test_photos_that_share_only_an_interface_a_frame_or_a_logo_are_not_copies(edit):
    for seed in range(3):
        assert groups_of(reuse.alike_but_for_the_photo(edit, list(map(photo, NAMES)), seed)) == []


def test_two_texts_above_one_photo_are_not_copies():
    memes = [ImageOps.expand(photo("coffee"), (0, 90, 0, 0), "white") for _ in range(2)]
    for meme, text in zip(memes, ["Before the meeting", "Nobody: my kitchen"], strict=True):
        ImageDraw.Draw(meme).text((20, 25), text, "black", ImageFont.load_default(30))
    assert groups_of(memes) == []


def test_a_zoomed_shot_through_a_lens_is_no_crop():
    image = np.asarray(photo("astronaut"))
    y, x = np.mgrid[-1:1:300j, -1:1:300j].astype(np.float32)
    for barrel, groups in ((0, [[0, 1]]), (0.02, [])):
        reach = 130 * (1 + barrel * (x * x + y * y))
        zoomed = cv2.remap(image, 200 + reach * x, 200 + reach * y, cv2.INTER_CUBIC)
        assert groups_of(map(Image.fromarray, (image, zoomed))) == groups


def test_the_whole_clean_picture_leads_its_group():
    rng = np.random.default_rng(1)
    image = photo("coffee")
    marred = [edit(image, rng) for edit in (edits.crop, edits.grey, edits.watermark)]
    assert groups_of([*marred, image]) == [[3, 0, 1, 2]]


@pytest.mark.parametrize("burst", [edits.camera_moved, edits.subject_moved, edits.part_moved])
def test_burst_frames_are_not_copies(burst):
    rng = np.random.default_rng(2)
    for name in NAMES * 2:
        assert groups_of(burst(photo(name), rng)) == []


def test_two_burst_frames_are_not_joined_by_a_crop_that_fits_both():
    image = photo("astronaut")
    frames = [image.crop(box) for box in [(0, 0, 380, 380), (15, 0, 395, 380), (20, 10, 370, 360)]]
    [group] = groups_of(frames)
    assert sorted(group) in ([0, 2], [1, 2])


def test_flat_colours_shapes_and_deep_greys_make_no_groups():
    colours = ("red", "blue", "white", "black", (254, 0, 0), (128, 128, 128))
    flats = [Image.new("RGB", (200, 150), colour) for colour in colours]
    assert groups_of([*flats, *edits.shapes(), *edits.deep_greys(np.random.default_rng(3))]) == []


def test_small_ramps_and_stripes_make_no_groups():
    ramp = np.tile(np.linspace(0, 1, 64), (64, 1))
    stripes = [0.5 + 0.5 * np.sin(ramp * waves) for waves in (20, 22, 24)]
    planes = [ramp, ramp.T, 0.8 * ramp, (ramp + ramp.T) / 2, (ramp + ramp.T[::-1]) / 2, *stripes]
    assert groups_of([Image.fromarray((p * 65535).astype(np.uint16)) for p in planes]) == []


def test_a_recoloured_picture_is_not_a_copy():
    image = photo("astronaut")
    assert groups_of([image, Image.merge("RGB", image.split()[::-1])]) == []


@pytest.mark.parametrize("font_size", [12, 18, 28])
def test_pages_differ_by_a_line_or_a_word_but_not_by_compression(font_size):
    rng = np.random.default_rng(font_size)
    lines, others = ([edits.words(rng, 1300 // font_size) for _ in range(14)] for _ in range(2))
    texts = [
        lines,
        others,
        lines[:-1],
        [*lines[:-1], others[0]],
        ["WM MW" + lines[0][5:], *lines[1:]],
    ]
    pages = [edits.page(text, font_size) for text in texts]
    assert groups_of([*pages, edits.encode(pages[0], quality=40)]) == [[0, 5]]


def test_slides_that_gain_a_line_are_not_copies():
    slide, slides = Image.new("RGB", (800, 600), (20, 30, 70)), []
    for row, line in enumerate(["Agenda", "Where we stand", "What comes next", "Questions"]):
        ImageDraw.Draw(slide).text((60, 60 + 90 * row), line, "white", ImageFont.load_default(50))
        slides.append(slide.copy())
    assert groups_of(slides) == []


def test_a_chain_of_crops_does_not_join_its_ends():
    image = photo("astronaut")
    chain = [image.crop((cut, cut, 400 - cut, 400 - cut)) for cut in (0, 70, 145, 160)]
    assert groups_of(chain) == [[0, 1], [2, 3]]


def test_a_cross_fade_does_not_join_its_ends():
    first, last = photo("astronaut"), photo("immunohistochemistry")
    groups = groups_of([Image.blend(first, last, step / 40) for step in range(41)])
    assert max((max(group) - min(group) for group in groups), default=0) <= 10


@pytest.mark.parametrize(
    ("change", "is_other_shot"),
    [
        ({"taken": "2020-01-01T10:00:01"}, True),
        ({"subsecond": 0.25}, True),
        ({"exposure_time": 1 / 125}, True),
        ({"f_number": 3.2}, True),
        ({"iso": 125}, True),
        ({"exposure_bias": -1 / 3}, True),
        ({"camera": "Canon EOS R6"}, True),
        ({"subsecond": 0.12, "f_number": 2.83, "camera": "EOS R5"}, False),
        ({"subsecond": None, "exposure_time": None, "camera": None}, False),
    ],
)
def test_what_the_camera_recorded_tells_shots_apart(change, is_other_shot):
    pictures = [stored(photo("chelsea"))] * 3
    shot = Shot("2020-01-01T10:00:00", 0.127, "Canon EOS R5", 1 / 100, 2.8, 100, 0)
    shots = [Shot(), shot, shot._replace(**change)]
    [group] = find_groups(*in_memory(pictures), shots)
    assert list(group) == ([0, 1] if is_other_shot else [0, 1, 2])


def test_two_captions_on_one_template_are_hardly_ever_in_one_group():
    rng, merged = np.random.default_rng(5), []
    for name in NAMES * 3:
        memes = edits.captioned(photo(name), rng)
        with_template = groups_of([photo(name), *memes])
        merged.append(bool(groups_of(memes)) or any({1, 2} <= set(one) for one in with_template))
    assert sum(merged) <= 1  # about 3% of such pairs pass for copies


def test_many_near_identical_pictures_cost_a_few_comparisons_each():
    rng = np.random.default_rng(4)
    base = stored(photo("coffee").resize((96, 64)))
    pictures = [
        np.clip(base + rng.integers(-2, 3, base.shape), 0, 255).astype(np.uint8) for _ in range(200)
    ]
    asked, (candidates, judge) = [], in_memory(pictures)
    [group] = find_groups(
        candidates, lambda some: asked.extend(some) or judge(some), [Shot()] * 200
    )
    assert list(group) == list(range(200))
    assert len(asked) < 3 * 200


@given(st.integers(1, 256), st.integers(1, 256), st.integers(0, 9))
def test_any_size_is_taken_and_different_noise_is_never_grouped(height, width, seed):
    pictures = np.random.default_rng(seed).integers(256, size=(2, height, width, 3), dtype=np.uint8)
    assert find_copies(list(pictures)) == []


def test_no_pictures_and_one_picture():
    assert find_copies([]) == groups_of([photo("rocket")]) == []


def test_other_views_of_a_scene_are_not_copies(shared_data):
    paths = sorted((shared_data / "holidays").glob("*/*.jpg"))
    assert find_copies([unpack(pack(load_image(path))) for path in paths]) == []
