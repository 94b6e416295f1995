"""How long each way to search takes: `python -m benchmarks.asking_speed COUNT [PART...]`.

The library is a generated one. The parts run in this order:

    first      colours, sketches and balance before any table is made, with `quick`
    page       the same in Chromium, from opening the address to the first cards
    prepare    making those tables
    python, commands, http      every way, once the tables are there
    words      adds random vectors for words, and asks one server in every way; needs the model

The outside pictures have no source in the library and meet photos without keypoints, which is the
slowest case.
"""

import shutil
import statistics
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

import imgsom
from benchmarks.crops import shared_data
from benchmarks.libraries import generated_library
from benchmarks.timing import command, duration, header, peak_megabytes, row, seconds
from fixtures.colour_queries import PALETTES, SKETCHES
from fixtures.serving import Server, settle
from imgsom.images import shrink
from imgsom.library import word_extractor
from imgsom.library.storage.database import runs
from imgsom.library.storage.kinds import COLOURS, KEYPOINTS, vectors_of

QUERIES = 8
K = 20
WORDS = ["dog on a beach", "sunset", "a red bus in London", "Berge im Schnee"]
WITH_TABLES = ["one colour", "five colours", "a sketch", "balance"]


@dataclass
class Question:
    """One search, which each interface puts in its own way."""

    photo: imgsom.library.Photo | None = None
    outside: Path | None = None
    sketch: Path | None = None
    colours: list[str] | None = None
    words: str | None = None
    name: str | None = None
    marks: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)

    def in_python(self, library):
        options = {"k": K, "where": imgsom.Filter(name=self.name), **self.marks, **self.options}
        if self.colours:
            return library.find_colours(self.colours, **options)
        if self.sketch:
            return library.find_sketch(self.sketch, **options)
        if self.words:
            return library.find_text(self.words, **options)
        return library.find(self.outside or self.photo, **options)

    def as_command(self):
        subject = self.words or self.outside or (self.photo and self.photo.path)
        words = ["search" if self.words else "similar", *filter(None, [subject]), f"-k{K}"]
        words += [f"--colour={one}" for one in self.colours or ()]
        words += [f"--{name}={one.path}" for name, photos in self.marks.items() for one in photos]
        for name, value in {"sketch": self.sketch, "name": self.name, **self.options}.items():
            if value is not None:
                words.append(f"--{name}" if value is True else f"--{name}={listed(value)}")
        return words

    def over_http(self, client):
        marks = {name: tuple(one.id for one in photos) for name, photos in self.marks.items()}
        given = {"k": K, "words": self.words, "name": self.name, **marks, **self.options}
        parameters = {name: listed(value) for name, value in given.items() if value is not None}
        if file := self.outside or self.sketch:
            route = "/api/search/sketch" if self.sketch else "/api/search"
            reply = client.post(route, params=parameters, files={"file": file.read_bytes()})
        elif self.colours:
            reply = client.get("/api/search/colours", params={"colour": self.colours, **parameters})
        else:
            route = "/api/search/words" if self.words else f"/api/images/{self.photo.id}/similar"
            reply = client.get(route, params=parameters)
        return reply.raise_for_status().json()


def listed(value):
    return ",".join(map(str, value)) if isinstance(value, tuple) else value


def questions(folder, scratch, **options):
    """For each way, QUERIES of them. The `options` go to those that scan a table."""
    rng, ways = np.random.default_rng(0), {}
    outside = sorted((shared_data() / "holidays").rglob("*.jpg"))[::97][:QUERIES]
    with imgsom.Library(folder) as library:
        for number, path in enumerate(outside):
            picture, photo = shrink(imgsom.load_image(path), 128), library.photo(1 + 97 * number)
            Image.fromarray(SKETCHES["all three"](picture, rng)).save(
                sketch := Path(scratch, f"{number}.png")
            )
            palette = PALETTES["5 colours, as if by eye"](picture, rng)
            colours = [f"{name}:{share:.3f}" for name, share in palette]
            near = [library.photo(match.id) for match in library.similar(photo, K)]
            marks, balance = {"more": near[::2], "less": near[1::2]}, {"structure": 0.75, **options}
            for way, question in {
                "a library photo": Question(photo),
                "with a new name filter": Question(photo, name=str(number)),
                "an outside picture": Question(outside=path),
                "a region of one": Question(outside=path, options={"region": (0.2, 0.2, 0.8, 0.8)}),
                "20 marks": Question(photo, marks=marks),
                "one colour": Question(colours=[palette[0][0]], options=options),
                "five colours": Question(colours=colours, options=options),
                "a sketch": Question(sketch=sketch, options=options),
                "balance": Question(photo, options=balance),
                "20 marks and balance": Question(photo, marks=marks, options=balance),
            }.items():
                ways.setdefault(way, []).append(question)
    return ways


def forget(folder, kind, *tables):
    with imgsom.Library(folder) as library:
        library._context.derived.store(kind).delete()
    for table in tables:
        for path in Path(folder).glob(f"maps/*/*/{table}*"):
            path.unlink()


def show(title, ways, ask):
    header(title, "First", "Later", "Slowest later")
    for way, asked in ways.items():
        first, *later = (seconds(lambda one=one: check(ask(one))) for one in asked)
        row(way, *map(duration, (first, statistics.median(later), max(later))))
    print()


def check(matches):
    assert len(matches) == K


@contextmanager
def serving(folder):
    with Server(folder, "--no-watch") as server:
        settle(server.client)
        yield server
        print(f"The server's peak: {peak_megabytes(server.process.pid):,.0f} MB\n")


def first(folder, scratch):
    ways = questions(folder, scratch, quick=True)
    header("Quickly, with no table", "Python", "Command", "HTTP")
    for way in WITH_TABLES:
        question, times = ways[way][0], []
        forget(folder, COLOURS, COLOURS.name, "balance")
        with imgsom.Library(folder) as library:
            times.append(seconds(lambda: check(question.in_python(library))))  # noqa: B023
        forget(folder, COLOURS, COLOURS.name, "balance")
        times.append(command(folder, *question.as_command())[0])
        forget(folder, COLOURS, COLOURS.name, "balance")
        with Server(folder, "--no-watch") as server:
            settle(server.client)
            times.append(seconds(lambda: check(question.over_http(server.client))))  # noqa: B023
        row(way, *map(duration, times))
    print()


def page(folder, _):
    from playwright.sync_api import sync_playwright

    addresses = {
        "balance": "photo=1&structure=0.8",
        "one colour": "colours=dd2222",
        "another, while the first is prepared": "colours=2f6fde,d4bb90",
    }
    forget(folder, COLOURS, COLOURS.name, "balance")
    header("In the page, with no table", "First cards")
    with sync_playwright() as playwright, serving(folder) as server:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(server.link)
        tab.wait_for_selector("#map[aria-busy=false]", timeout=120_000)
        for way, address in addresses.items():

            def opened(address=address):
                tab.goto(f"{server.url}/?{address}")
                tab.wait_for_selector("#results .card")

            row(way, duration(seconds(opened)))
            if way == "balance":
                server.client.get("/api/images/1/similar?structure=0.8")


def prepare(folder, _):
    with imgsom.Library(folder) as library:
        for asking in ("balance", "colours"):
            taken = seconds(lambda asking=asking: library.prepare_asking(None, asking))
            print(f"Preparing {asking}: {duration(taken)}", flush=True)


def python(folder, scratch):
    ways = questions(folder, scratch)
    forget(folder, KEYPOINTS)
    with imgsom.Library(folder) as library:
        show("Python", ways, lambda question: question.in_python(library))


def commands(folder, scratch, ways=None):
    forget(folder, KEYPOINTS)
    header("Command", "Median of 3", "Peak")
    for way, asked in (ways or questions(folder, scratch)).items():
        taken, peaks = zip(*(command(folder, *one.as_command()) for one in asked[:3]), strict=True)
        row(way, duration(statistics.median(taken)), f"{max(peaks):,.0f} MB")
    print()


def http(folder, scratch, more=None):
    ways = questions(folder, scratch) | (more or {})
    forget(folder, KEYPOINTS)
    with serving(folder) as server:
        show("HTTP", ways, lambda question: question.over_http(server.client))


def words(folder, scratch):
    kind, rng = vectors_of(word_extractor()), np.random.default_rng(0)
    ways = {"words": [Question(words=one) for one in WORDS * 2]}
    try:
        with imgsom.Library(folder) as library:
            for run in runs(library.contents(), 10_000):
                vectors = rng.standard_normal((len(run), 768), np.float32)
                vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
                made = dict(zip(run.tolist(), map(bytes, vectors), strict=True))
                library._context.derived.keep(kind, made)
            print(f"Making the table for words: {duration(seconds(library.describe))}\n")
        commands(folder, scratch, ways)
        http(folder, scratch, ways)
    finally:
        forget(folder, kind, kind.name)  # other benchmarks use this library too


PARTS = {part.__name__: part for part in (first, page, prepare, python, commands, http, words)}

if __name__ == "__main__":
    count, *names = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or PARTS:
            PARTS[name](generated_library(int(count)), scratch)
