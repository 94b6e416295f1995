"""What a file's Exif, XMP and IPTC blocks say. Whatever is broken in them reads as absent."""

import html
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from PIL.ExifTags import GPS, IFD, Interop
from PIL.ExifTags import Base as Tag

from imgsom.images.dates import fraction, parse_date
from imgsom.images.exif import Directory, first_directory

_LONGEST_NAME = 100
_ASCII_TYPE = 2
_UNCALIBRATED = 0xFFFF
_HIGHEST_ISO_IN_16_BITS = 0xFFFF
_IPTC_TITLE, _IPTC_DATE, _IPTC_TIME, _IPTC_CAPTION = 5, 55, 60, 120
# What cameras and programs put where a caption would go.
_NO_CAPTION = re.compile(
    r"\W*|default|untitled.*|.*digital (still )?camera.?|(sony|minolta) dsc|samsung( csc)?"
    r"|exif_jpeg.*|(dcim|img|dsc|dc)[\W_\d]\S*|.*\.jpe?g|(created with|file written by) .*"
    r"|[<{].*|imagej=.*|cof|dav|mde|ptr|rbt|rhdr|rpt|sdr|hdr|raw|oznor",
    re.IGNORECASE | re.DOTALL,
)


@dataclass
class Metadata:
    directories: list[Directory] = field(default_factory=list)
    """Of Exif tags. The first that has a tag gives its value."""
    gps: list[Directory] = field(default_factory=list)
    xmp: bytes = b""
    iptc: bytes = b""
    """IPTC records, alone or among Photoshop's resources."""
    caption: str = ""
    """From the format's own fields; likewise `created`."""
    created: str = ""

    def add_exif(self, block: bytes) -> None:
        """Take in a TIFF structure, after any short prefix such as `Exif\\0\\0`."""
        if start := re.search(b"II|MM", block[:20]):
            self.add_tags(first_directory(block[start.start() :]))

    def add_tags(self, first: Directory) -> None:
        self.directories += [first, first.child(IFD.Exif)]
        self.gps.append(first.child(IFD.GPSInfo))
        self.xmp = self.xmp or first.raw(Tag.XMLPacket)
        self.iptc = self.iptc or first.raw(Tag.IPTCNAA) or first.raw(Tag.ImageResources)

    def orientation(self) -> int:
        """1 to 8, as Exif numbers them. Viewers heed the tag only in the first directory."""
        value = Metadata(self.directories[:1], xmp=self.xmp)._number(
            Tag.Orientation, "tiff:Orientation"
        )
        return int(value) if value is not None and 1 <= value <= 8 else 1

    def is_adobe_rgb(self) -> bool:
        """Cameras set to Adobe RGB say so in Exif, and embed no profile."""
        return any(
            tags.integer(Tag.ColorSpace) == _UNCALIBRATED
            and tags.child(IFD.Interop).text(Interop.InteropIndex).startswith(b"R03")
            for tags in self.directories
        )

    def taken(self) -> tuple[str | None, float | None]:
        """The camera's local time, and the fraction of a second after it."""
        for text, subsecond in self._dates():
            if text and (date := parse_date(text)):
                return date[0], fraction(subsecond) if date[1] is None else date[1]
        return None, None

    def _dates(self) -> Iterator[tuple[str, str]]:
        """The surest first. The date of the last change is none of them."""
        for tag, subsecond_tag, name in (
            (Tag.DateTimeOriginal, Tag.SubsecTimeOriginal, ":DateTimeOriginal"),
            (Tag.DateTimeDigitized, Tag.SubsecTimeDigitized, ":DateTimeDigitized"),
        ):
            for tags in self.directories:
                # Without its NULs, a date in UTF-16 reads too.
                yield _clean(tags.text(tag).replace(b"\0", b"")), self._text(subsecond_tag)
            yield self._xmp(name), ""
        yield self._xmp(":DateCreated"), ""
        yield f"{self._iptc(_IPTC_DATE)} {self._iptc(_IPTC_TIME)}".strip(), ""
        # An editor stamps a picture that came without a date with the time of the edit.
        is_edited = b":CreatorTool" in self.xmp or b":History" in self.xmp
        if not is_edited or self.camera():
            yield self._xmp(":CreateDate"), ""
        yield self.created, ""

    def camera(self) -> str | None:
        maker = self._text(Tag.Make) or self._xmp("tiff:Make")
        model = self._text(Tag.Model) or self._xmp("tiff:Model")
        repeats_maker = maker and maker.lower().split()[0] in model.lower()
        return (model if repeats_maker else f"{maker} {model}").strip()[:_LONGEST_NAME] or None

    def exposure_time(self) -> float | None:
        seconds = self._positive(Tag.ExposureTime, ":ExposureTime")
        return seconds or self._from_apex(Tag.ShutterSpeedValue, -1)

    def f_number(self) -> float | None:
        return self._positive(Tag.FNumber, ":FNumber") or self._from_apex(Tag.ApertureValue, 0.5)

    def iso(self) -> int | None:
        speed = self._positive(Tag.ISOSpeedRatings, ":ISOSpeedRatings")
        speed = speed or self._positive(Tag.ISOSpeed, ":PhotographicSensitivity")
        if speed in (None, _HIGHEST_ISO_IN_16_BITS):
            index = self._positive(Tag.RecommendedExposureIndex, ":RecommendedExposureIndex")
            speed = index or speed
        return round(speed) if speed and 1 <= speed < 2**31 else None

    def exposure_bias(self) -> float | None:
        return self._number(Tag.ExposureBiasValue, ":ExposureBiasValue")

    def has_position(self) -> bool:
        """Cameras without a fix write no coordinates, or zeros."""
        tags = (GPS.GPSLatitude, GPS.GPSLongitude)
        in_exif = any(
            value > 0 for gps in self.gps for tag in tags for value in gps.numbers(tag, 3)
        )
        in_xmp = self._xmp(":GPSLatitude") + self._xmp(":GPSLongitude")
        return in_exif or bool(re.search("[1-9]", in_xmp))

    def has_caption(self) -> bool:
        texts = [self._text(Tag.ImageDescription), self.caption.strip()]
        texts += [self._xmp(":description"), self._xmp(":title")]
        texts += [self._iptc(_IPTC_CAPTION), self._iptc(_IPTC_TITLE)]
        texts += [
            tags.text(tag).decode("utf-16-le", "ignore").strip("\0 ")
            for tags in self.directories
            for tag in (Tag.XPTitle, Tag.XPSubject, Tag.XPComment)
            if tag in tags.entries
        ]
        return any(
            text and text != self._text(Tag.Model) and not _NO_CAPTION.fullmatch(text[:200])
            for text in texts
        )

    def _text(self, tag: int) -> str:
        for tags in self.directories:
            if tag in tags.entries and (text := _clean(tags.text(tag).partition(b"\0")[0])):
                return text
        return ""

    def _number(self, tag: int, xmp_name: str = "") -> float | None:
        """Finite, if anything."""
        for tags in self.directories:
            if tag in tags.entries and tags.entries[tag][0] != _ASCII_TYPE:
                for value in filter(math.isfinite, tags.numbers(tag, 1)):
                    return float(value)
        if xmp_name and (text := self._xmp(xmp_name)):
            numerator, _, denominator = text.partition("/")
            with suppress(ValueError, ZeroDivisionError):
                value = float(numerator) / float(denominator or 1)
                return value if math.isfinite(value) else None
        return None

    def _positive(self, tag: int, xmp_name: str) -> float | None:
        value = self._number(tag, xmp_name)
        return value if value is not None and value > 0 else None

    def _from_apex(self, tag: int, doublings: float) -> float | None:
        """Older cameras give only a logarithm, in which a step is so many doublings."""
        steps = self._number(tag)
        return 2 ** (doublings * steps) if steps and abs(steps) < 32 else None

    def _xmp(self, name: str) -> str:
        """A property's first value, whether written as an attribute, an element or a list."""
        found = _xmp_property(name).search(self.xmp) if self.xmp else None
        return _clean(html.unescape(_clean(b"".join(found.groups(b"")))).encode()) if found else ""

    def _iptc(self, dataset: int) -> str:
        _, _, record = self.iptc.partition(bytes([0x1C, 2, dataset]))
        return _clean(record[2 : 2 + int.from_bytes(record[:2])]) if record else ""


@cache
def _xmp_property(name: str) -> re.Pattern[bytes]:
    attribute = rb"""\s?=\s?(?:"([^"]{0,200})|'([^']{0,200}))"""
    element = rb"(?:\s[^<>]{0,200})?>(?:\s{0,200}<rdf:[^<>]{0,200}>){0,2}([^<]{0,200})"
    return re.compile(rb"%s(?:%s|%s)" % (name.encode(), attribute, element))


def _clean(raw: bytes) -> str:
    """Printable text with single spaces."""
    text = raw.decode("utf-8", "replace")
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    return " ".join(text.split())
