import struct
from dataclasses import asdict

import numpy as np
import pytest
from PIL import PngImagePlugin
from PIL.TiffImagePlugin import IFDRational

from fixtures.photos import draw
from imgsom.images import decode
from tests.images.files import WITH_METADATA, exif_of, saved, tagged, xmp_of

TAKEN = "2019-03-21T11:04:22"
SHOT = {
    "taken": TAKEN,
    "subsecond": 0.05,
    "camera": "Maker One",
    "exposure_time": 0.004,
    "f_number": 2.8,
    "iso": 400,
    "exposure_bias": -0.5,
    "has_position": True,
    "has_caption": True,
    "frames": 1,
    "truncated": False,
}


def facts_of(first=None, photo=None, gps=None, xmp=b""):
    return decode(tagged("JPEG", exif_of(first, photo, gps), xmp)).facts


@pytest.mark.parametrize("format", WITH_METADATA)
def test_every_format_tells_its_exif(format):
    exif = exif_of(
        {"Make": "Maker", "Model": "One", "ImageDescription": "The harbour"},
        {
            "DateTimeOriginal": "2019:03:21 11:04:22",
            "SubsecTimeOriginal": "050",
            "ExposureTime": IFDRational(1, 250),
            "FNumber": IFDRational(28, 10),
            "ISOSpeedRatings": 400,
            "ExposureBiasValue": IFDRational(-1, 2),
        },
        {"GPSLatitude": (51.0, 30.0, 0.0), "GPSLongitude": (0.0, 7.0, 0.0)},
    )
    facts = decode(tagged(format, exif)).facts
    assert asdict(facts) == SHOT | {"width": 64, "height": 64, "format": format}


@pytest.mark.parametrize("format", WITH_METADATA)
def test_every_format_tells_its_xmp(format):
    xmp = xmp_of(
        f'exif:DateTimeOriginal="{TAKEN}.05+01:00" tiff:Make="Maker" tiff:Model=\'One\' '
        'exif:ExposureTime="1/250" exif:FNumber="28/10" exif:GPSLatitude="51,30.0N"',
        "<exif:ExposureBiasValue>-1/2</exif:ExposureBiasValue>"
        "<exif:ISOSpeedRatings>\n <rdf:Seq>\n <rdf:li>400</rdf:li></rdf:Seq></exif:ISOSpeedRatings>"
        '<dc:description><rdf:Alt><rdf:li xml:lang="x-default">The harbour</rdf:li></rdf:Alt>'
        "</dc:description>",
    )
    facts = decode(tagged(format, xmp=xmp)).facts
    assert asdict(facts) == SHOT | {"width": 64, "height": 64, "format": format}


@pytest.mark.parametrize("format", WITH_METADATA)
def test_the_date_of_a_change_is_not_the_date_taken(format):
    xmp = xmp_of(f'xmp:ModifyDate="{TAKEN}" xmp:MetadataDate="{TAKEN}"')
    assert decode(tagged(format, exif_of({"DateTime": TAKEN}), xmp)).facts.taken is None


@pytest.mark.parametrize("blank", ["", "0000:00:00 00:00:00", "    :  :     :  :  ", "unknown"])
def test_a_blank_date_gives_way_to_a_later_one(blank):
    photo = {"DateTimeOriginal": blank, "SubsecTimeOriginal": "00"}
    facts = facts_of(photo=photo | {"DateTimeDigitized": TAKEN, "SubsecTimeDigitized": "25"})
    assert (facts.taken, facts.subsecond) == (TAKEN, 0.25)
    assert facts_of(photo=photo, xmp=xmp_of(f'xmp:CreateDate="{TAKEN}"')).taken == TAKEN


def test_dates_in_unusual_places():
    assert facts_of({"DateTimeOriginal": TAKEN}).taken == TAKEN
    assert facts_of(photo={"DateTimeOriginal": TAKEN.encode("utf-16-le")}).taken == TAKEN
    created = f"<photoshop:DateCreated>{TAKEN}</photoshop:DateCreated>"
    assert facts_of(xmp=xmp_of(elements=created)).taken == TAKEN
    text = PngImagePlugin.PngInfo()
    text.add_text("Creation Time", "Thu, 21 Mar 2019 11:04:22 +0100")
    assert decode(saved(draw(1), pnginfo=text)).facts.taken == TAKEN


def test_the_time_at_which_an_editor_made_its_document_is_not_the_date_taken():
    xmp = xmp_of(f'xmp:CreatorTool="An editor" xmp:CreateDate="{TAKEN}"')
    assert facts_of(xmp=xmp).taken is None
    assert facts_of({"Make": "Maker"}, xmp=xmp).taken == TAKEN


def test_iptc_gives_a_date_and_a_caption():
    records = {55: b"20190321", 60: b"110422+0100", 120: b"The harbour"}
    iptc = b"".join(struct.pack(">3BH", 0x1C, 2, n, len(v)) + v for n, v in records.items())
    body = b"Photoshop 3.0\08BIM\4\4\0\0" + struct.pack(">I", len(iptc)) + iptc
    extra = b"\xff\xed" + struct.pack(">H", len(body) + 2) + body
    facts = decode(saved(draw(1), "JPEG", extra=extra)).facts
    assert (facts.taken, facts.has_caption) == (TAKEN, True)


def test_exif_in_the_text_chunk_of_imagemagick():
    block = exif_of(photo={"DateTimeOriginal": TAKEN}).tobytes()
    text = PngImagePlugin.PngInfo()
    text.add_text("Raw profile type exif", f"\nexif\n{len(block):8}\n{block.hex()}\n", zip=True)
    assert decode(saved(draw(1), pnginfo=text)).facts.taken == TAKEN


def test_placeholders_are_no_facts():
    unknown = IFDRational(0, 0)
    facts = facts_of(
        {"Make": "   ", "ImageDescription": "OLYMPUS DIGITAL CAMERA         "},
        {"ExposureTime": unknown, "FNumber": IFDRational(0, 1), "ExposureBiasValue": unknown},
        {"GPSVersionID": b"\2\2\0\0", "GPSLatitude": (0.0,) * 3, "GPSLongitude": (unknown,) * 3},
        xmp_of(
            'exif:ISOSpeedRatings="1e99" exif:ExposureTime="inf" exif:FNumber="nan"',
            '<dc:title><rdf:Alt><rdf:li xml:lang="x-default"/>\n</rdf:Alt></dc:title>',
        ),
    )
    assert facts == decode(saved(draw(1, (64, 64)), "JPEG")).facts


def test_exposure_from_the_tags_of_older_and_newer_cameras():
    photo = {"ShutterSpeedValue": IFDRational(8), "ApertureValue": IFDRational(4)}
    facts = facts_of(photo=photo | {"ISOSpeedRatings": 65535, "RecommendedExposureIndex": 102400})
    assert (facts.exposure_time, facts.f_number, facts.iso) == (1 / 256, 4, 102400)


def test_a_camera_is_named_in_short_printable_text():
    assert facts_of({"Make": "NIKON CORPORATION", "Model": "NIKON D70"}).camera == "NIKON D70"
    assert facts_of({"Make": b"A\x1b[2J\xff\n\0junk", "Model": "B"}).camera == "A [2J\ufffd B"
    assert facts_of(xmp=xmp_of('tiff:Model="A&#0;&#xD800;&amp;"')).camera == "A\ufffd\ufffd&"
    assert len(facts_of({"Model": "long" * 500}).camera) == 100


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", WITH_METADATA[:-1])
@pytest.mark.parametrize("damage", ["offset", "count", "type"])
def test_one_broken_tag_costs_neither_the_picture_nor_its_neighbours(format, damage):
    exif = exif_of({"ImageDescription": "x" * 99, "Make": "Maker"}, {"DateTimeOriginal": TAKEN})
    data = tagged(format, exif)
    order = "<" if format in ("TIFF", "RAW") else ">"
    start = data.index(struct.pack(f"{order}HHI", 270, 2, 100))
    start, length = {"type": (start + 2, 2), "count": (start + 4, 4), "offset": (start + 8, 4)}[
        damage
    ]
    decoded = decode(data[:start] + b"\x7f" * length + data[start + length :])
    assert np.array_equal(decoded.picture, decode(data).picture)
    assert (decoded.facts.camera, decoded.facts.taken) == ("Maker", TAKEN)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF"])
def test_exif_that_is_nonsense_does_not_cost_the_picture(format):
    data = tagged(format, exif_of({"Make": "Maker"}))
    broken = data.replace(b"MM\0*\0\0\0\x08", b"nonsense")
    assert broken != data
    assert np.array_equal(decode(broken).picture, decode(data).picture)
