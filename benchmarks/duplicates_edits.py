"""Edits that make a copy of a photo, and look-alikes that are not copies. All are seeded."""

import io

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

from imgsom.evaluate.edits import pick
from imgsom.evaluate.edits import words as words

MARKS = ["© Example Studio", "SAMPLE", "www.example.org", "Do not copy", "PROOF", "© 2019", "stock"]
CAPTIONS = [
    "ONE MORE EPISODE",
    "IS IT FRIDAY YET",
    "NOT AGAIN",
    "Wish you were here",
    "see you soon",
]


def encode(image, format="JPEG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **{"quality": 90, **options})
    return buffer.getvalue()


def shrink(image, rng):
    method = pick(rng, [Image.LANCZOS, Image.BICUBIC, Image.BILINEAR, Image.BOX])
    return image.resize((image.width // 3, image.height // 3), method)


def compress(image, rng):
    return Image.open(io.BytesIO(encode(image, quality=25)))


def brighten(image, rng):
    sign = pick(rng, [-1, 1])
    if rng.random() < 0.75:
        return ImageEnhance.Brightness(image).enhance(1 + 0.15 * sign)
    return image.point(lambda level: min(255, max(0, level + 38 * sign)))


def grey(image, rng):
    weights = pick(rng, [(0.299, 0.587, 0.114)] * 3 + [(0.2126, 0.7152, 0.0722), (1 / 3,) * 3])
    return image.convert("L", (*weights, 0)).convert("RGB")


def mirror(image, rng):
    return ImageOps.mirror(image) if rng.random() < 0.8 else ImageOps.flip(image)


def turn(image, rng):
    return image.transpose(pick(rng, [Image.ROTATE_90, Image.ROTATE_180, Image.ROTATE_270]))


def crop(image, rng):
    cut = rng.uniform(0.07, 0.15, 2) * image.size
    left, top = (cut * rng.beta(0.6, 0.6, 2)).astype(int)
    width, height = (image.size - cut).astype(int)
    return image.crop((left, top, left + width, top + height))


def watermark(image, rng):
    """Text of 4 to 14% of the short side: mostly white, sometimes dark, red, outlined or tilted."""
    text = pick(rng, MARKS)
    size = max(10, int(min(image.size) * rng.uniform(0.04, 0.14)))
    font = ImageFont.load_default(size)
    colour = pick(rng, [(255, 255, 255)] * 7 + [(0, 0, 0), (255, 0, 0), (255, 255, 0)])
    opacity = pick(rng, [255, int(rng.uniform(80, 230))])
    style = pick(rng, ["plain"] * 4 + ["bold", "bold", "outlined", "boxed", "tilted"])
    outline = (0, 0, 0) if style == "outlined" else colour
    stroke = max(1, size // 20) if style in ("bold", "outlined") else 0
    layer = Image.new("RGBA", image.size, (*colour, 0))
    draw = ImageDraw.Draw(layer)
    room = np.maximum(np.subtract(image.size, draw.textbbox((0, 0), text, font)[2:]), 0)
    place = (0.5, 0.5) if style == "tilted" else pick(rng, [(0.95, 0.95), rng.random(2)])
    corner = tuple(room * place)
    if style == "boxed" and any(colour):
        box = np.add(draw.textbbox(corner, text, font), (-3, -3, 3, 3))
        draw.rectangle(box.tolist(), (0, 0, 0, opacity // 2))
    draw.text(
        corner, text, (*colour, opacity), font, stroke_width=stroke, stroke_fill=(*outline, opacity)
    )
    if style == "tilted":
        layer = layer.rotate(rng.uniform(15, 45), Image.BICUBIC)
    return Image.alpha_composite(image.convert("RGBA"), layer).convert("RGB")


def combine(image, rng):
    """Two of the other edits."""
    edits = [crop, watermark, brighten, grey, mirror, turn, shrink, compress]
    for index in sorted(rng.choice(len(edits), 2, replace=False)):
        image = edits[index](image, rng)
    return image


EDITS = {
    "shrink": shrink,
    "quality": compress,
    "brightness": brighten,
    "grey": grey,
    "mirror": mirror,
    "turn": turn,
    "crop": crop,
    "watermark": watermark,
    "format": lambda image, rng: image,
    "combined": combine,
}


def edited_file(image, edit, rng):
    """The bytes and the extension of a file that holds `image` after the named edit."""
    format = pick(rng, ["PNG", "WEBP", "GIF", "BMP", "TIFF"]) if edit == "format" else "JPEG"
    options = {"TIFF": {"quality": None}, "WEBP": {"quality": 75}}.get(format, {})
    return encode(EDITS[edit](image, rng), format, **options), format.lower()


def _exposed(image, rng):
    noise = rng.normal(0, 2, (image.height, image.width, 3))
    return Image.fromarray(np.clip(np.asarray(image) + noise, 0, 255).astype(np.uint8))


def camera_moved(image, rng):
    """Two frames between which the camera moved by 1 to 5% and perhaps rolled a little."""
    size = np.array(image.size)
    angle = rng.uniform(0, 2 * np.pi)
    shift = rng.uniform(0.01, 0.05) * size * (np.cos(angle), np.sin(angle))
    box = np.concatenate([size * 0.06, size * 0.94]).round()
    rolled = image.rotate(pick(rng, [0, rng.uniform(-1.5, 1.5)]), Image.BICUBIC)
    second = rolled.crop((box + np.tile(shift.round(), 2)).tolist())
    return _exposed(image.crop(box.tolist()), rng), _exposed(second, rng)


def subject_moved(image, rng):
    """Two frames from a tripod, between which a subject moved or left. It is 6 to 30% high."""
    side = int(min(image.size) * rng.uniform(0.06, 0.3))
    left, top = (np.subtract(image.size, side) * rng.random(2)).astype(int)
    subject = ImageOps.autocontrast(image.crop((left, top, left + side, top + side)).rotate(90))
    if is_even := rng.random() < 0.3:
        subject = Image.new("RGB", subject.size, tuple(rng.integers(256, size=3)))
    mask = Image.new("L", (side, side))
    ImageDraw.Draw(mask).ellipse((side * rng.uniform(0, 0.3), 1, side - 2, side - 2), 255)
    start = np.subtract(image.size, side) * rng.uniform(0.2, 0.8, 2)
    angle = rng.uniform(0, 2 * np.pi)
    step = side * rng.uniform(0.1, 1) * np.array([np.cos(angle), np.sin(angle)])
    if rng.random() < 0.25 and not is_even:  # an even disc in one frame alone is a sticker
        step += image.size
    frames = [image.copy(), image.copy()]
    for frame, place in zip(frames, (start, start + step), strict=True):
        frame.paste(subject, place.astype(int).tolist(), mask.filter(ImageFilter.BoxBlur(1)))
    return _exposed(frames[0], rng), _exposed(frames[1], rng)


def part_moved(image, rng):
    """Two frames from a tripod, between which a part of the scene itself shifted a little."""
    size = (rng.uniform(0.12, 0.4, 2) * image.size).round()
    corner = ((image.size - size) * rng.uniform(0.2, 0.8, 2)).round()
    step = rng.uniform(0.01, 0.06, 2) * rng.choice([-1, 1], 2) * image.size
    moved = image.copy()
    moved.paste(image.crop((*corner, *(corner + size))), (corner + step).astype(int).tolist())
    return _exposed(image, rng), _exposed(moved, rng)


def captioned(image, rng):
    """One picture under two captions in the same style, mostly in the same place."""
    font = ImageFont.load_default(image.width // pick(rng, [10, 15, 20]))
    ink, outline = pick(rng, [("white", "black")] * 3 + [("yellow", "black"), ("black", "white")])
    style = {"stroke_width": pick(rng, [0, 1, 1, 2]), "stroke_fill": outline}
    heights = pick(rng, [(0.9, 0.9)] * 3 + [(0.1, 0.1), (0.5, 0.5), (0.1, 0.9)])
    memes = [image.copy(), image.copy()]
    for meme, text, height in zip(memes, rng.choice(CAPTIONS, 2, False), heights, strict=True):
        place = image.width / 2, image.height * height
        ImageDraw.Draw(meme).text(place, text, ink, font, "mm", **style)
    return memes


def page(lines, font_size=18):
    """A sheet of paper with the same heading and margins whatever its lines of text."""
    sheet = Image.new("RGB", (850, 1100), "white")
    draw = ImageDraw.Draw(sheet)
    draw.text((80, 60), "Quarterly report", "black", ImageFont.load_default(40))
    font = ImageFont.load_default(font_size)
    for row, line in enumerate(lines):
        draw.text((80, 150 + row * font_size * 1.5), line, "black", font)
    return sheet


def shapes():
    """Different black shapes on transparency."""
    drawings = [lambda draw: draw.ellipse((40, 40, 260, 260), "black")]
    drawings += [lambda draw: draw.ellipse((25, 25, 275, 275), "black")]
    drawings += [lambda draw: draw.rectangle((30, 120, 270, 180), "black")]
    drawings += [lambda draw: draw.rectangle((120, 30, 180, 270), "black")]
    drawings += [
        lambda draw, sides=sides: draw.regular_polygon((150, 150, 110), sides, fill="black")
        for sides in range(3, 9)
    ]
    drawings += [
        lambda draw, colour=colour: draw.ellipse((40, 40, 260, 260), colour)
        for colour in ("red", "green", "blue")
    ]
    for drawing in drawings:
        image = Image.new("RGBA", (300, 300))
        drawing(ImageDraw.Draw(image))
        yield image


def deep_greys(rng):
    """16-bit pictures: flats, ramps, and clouds that differ."""
    ramp = np.tile(np.linspace(0, 1, 300), (200, 1))
    planes = [np.full((200, 300), level) for level in (0.1, 0.11, 0.5, 0.9)]
    planes += [ramp, ramp.T, ramp**2, 0.2 + 0.7 * ramp]
    for _ in range(6):
        cloud = Image.fromarray(rng.random((8, 12), np.float32)).resize((300, 200), Image.BICUBIC)
        planes.append(np.clip(cloud, 0, 1))
    return [Image.fromarray((plane * 65535).astype(np.uint16)) for plane in planes]
