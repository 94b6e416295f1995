"""What a file's name says about it. The name picks the files to open; their content, the format."""

import os

RAW_EXTENSIONS = frozenset(
    """3fr arw cr2 cr3 crw dcr dng erf fff iiq k25 kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl
    sr2 srf srw x3f""".split()
)
PICTURE_EXTENSIONS = RAW_EXTENSIONS | frozenset(
    """apng avif avifs bmp dib gif heic heics heif heifs hif jfi jfif jif jpe jpeg jpg jxl mpo pjp
    pjpeg png tif tiff webp""".split()
)
# Pictures that imgsom cannot read. They are reported, so that nobody takes them for indexed.
UNSUPPORTED_EXTENSIONS = frozenset(
    "eps exr hdr j2k jp2 pbm pcx pgm pnm ppm psb psd svg tga xcf".split()
)
OPENED_EXTENSIONS = PICTURE_EXTENSIONS | UNSUPPORTED_EXTENSIONS
VIDEO_EXTENSIONS = frozenset(
    "3g2 3gp asf avi flv insv lrv m2ts m4v mkv mod mov mp4 mpeg mpg mts ts vob webm wmv".split()
)
SIDECAR_EXTENSIONS = frozenset("aae acr arp cof cop cos dop json on1 pp3 thm xmp".split())


def extension(name: str) -> str:
    """In lower case and without the dot; empty where there is none."""
    return os.path.splitext(name)[1][1:].lower()


def says_nothing(suffix: str) -> bool:
    """Whether `suffix` is no real extension, as with `photo`, `scan 2.1` or `a.jpg:large`."""
    return not suffix or suffix.isdigit() or not suffix.replace("_", "").isalnum()
