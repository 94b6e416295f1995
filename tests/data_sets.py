"""A small made-up data set with sharp pictures, and one of each fault."""

import shutil

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

HUES = {"cat": (170, 60, 50), "dog": (50, 150, 70), "owl": (50, 70, 170)}
ODD_NAME = "&lt;b&gt; 'copy'.jpg"
PLANTED = {
    "unreadable": {"train/cat/text.jpg"},
    "damaged": {"train/cat/cut.jpg", "train/cat/no end.jpg"},
    "blurry": {"train/dog/soft.jpg"},
    "dark": {"train/dog/dim.jpg"},
    "bright": {"train/dog/blown.jpg"},
    "blank": {"train/owl/flat.png"},
    "tiny": {"train/owl/icon.png"},
    "duplicate": {f"test/dog/{ODD_NAME}", "test/owl/smaller.jpg"},
    "leak": {"train/cat/1.jpg", f"test/dog/{ODD_NAME}", "train/owl/1.jpg", "test/owl/smaller.jpg"},
    "conflict": {"train/cat/1.jpg", f"test/dog/{ODD_NAME}"},
}
SWAPPED = "train/owl/really a dog.jpg"


def shapes(label, seed):
    rng = np.random.default_rng([[*HUES].index(label), seed])
    image = Image.new("RGB", (160, 120), HUES[label])
    for _ in range(60):
        corner, colour = rng.integers(-10, 150, 2), HUES[label] + rng.integers(-50, 70)
        box = [*corner.tolist(), *(corner + rng.integers(6, 40, 2)).tolist()]
        ImageDraw.Draw(image).rectangle(box, tuple(colour.tolist()))
    return image


def write_data_set(folder):
    for label in HUES:
        for seed in range(16):
            path = folder / ("train" if seed < 13 else "test") / label / f"{seed}.jpg"
            path.parent.mkdir(parents=True, exist_ok=True)
            shapes(label, seed).save(path, quality=90)
    made = {
        "train/cat/cut.jpg": shapes("cat", 20),
        "train/cat/no end.jpg": shapes("cat", 21),
        "train/dog/soft.jpg": shapes("dog", 22).filter(ImageFilter.GaussianBlur(3)),
        "train/dog/dim.jpg": shapes("dog", 23).point(lambda value: value // 6),
        "train/dog/blown.jpg": shapes("dog", 24).point(lambda value: value + 170),
        "train/owl/flat.png": Image.new("RGB", (160, 120), "grey"),
        "train/owl/icon.png": shapes("owl", 25).resize((24, 18), Image.Resampling.NEAREST),
        "test/owl/smaller.jpg": shapes("owl", 1).resize((140, 105), Image.Resampling.LANCZOS),
        SWAPPED: shapes("dog", 26),
    }
    for name, image in made.items():
        image.save(folder / name, quality=90)
    for name, lost in {"cut": 600, "no end": 2}.items():
        path = folder / f"train/cat/{name}.jpg"
        path.write_bytes(path.read_bytes()[:-lost])
    (folder / "train/cat/text.jpg").write_text("not a picture")
    shutil.copyfile(folder / "train/cat/1.jpg", folder / "test/dog" / ODD_NAME)
    return folder
