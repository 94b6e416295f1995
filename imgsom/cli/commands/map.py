from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from imgsom.cli.options import ExtractorOption, LibraryOption, open_library
from imgsom.cli.output import say
from imgsom.cli.picture_file import check_destination, save_picture
from imgsom.errors import InputError

if TYPE_CHECKING:
    from PIL import Image

    from imgsom.library import MapName

# A poster carries the names that the app shows when the whole mosaic is this many pixels wide.
_NAMED_AS_IF = 1600
_TYPE_SIZE = 17


def command(
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .jpg, .png or .webp file.")],
    view: Annotated[
        Literal["mosaic", "u-matrix", "regions", "labels"],
        typer.Option(
            help="Every photo in a tile of its own; the borders between clusters; or cells"
            " coloured by region or by label, with a legend."
        ),
    ] = "mosaic",
    size: Annotated[
        int, typer.Option(metavar="PIXELS", help="The poster's longer side, at most.")
    ] = 4096,
    names: Annotated[
        bool, typer.Option("--names", help="Write on the mosaic what its areas show.")
    ] = False,
    extractor: ExtractorOption = None,
    library: LibraryOption = None,
) -> None:
    """Draw the library's map as a poster."""
    from PIL import Image

    from imgsom.cli.coloured_cells import labels_poster, regions_poster
    from imgsom.library import tile_side, u_matrix_poster

    check_destination(out, (".jpg", ".jpeg", ".png", ".webp"))
    if names and view != "mosaic":
        raise InputError("--names goes with the mosaic only; leave out --view")
    with open_library(library) as opened:
        photo_map = opened.map(extractor)
        if names and not opened.described().coarse:
            raise InputError(
                "names need described photos; run `imgsom index --extractor siglip` first"
            )
        if view == "mosaic":
            slots = opened.mosaic(photo_map)
            poster = Image.fromarray(opened.draw(slots, tile_side(slots, size)))
            if names and not _write_names(poster, opened.names(extractor), slots.shape[1]):
                say("No area is clearly of one subject, so the poster has no names")
        elif view == "u-matrix":
            poster = Image.fromarray(u_matrix_poster(photo_map.som(), size))
        else:
            draw = regions_poster if view == "regions" else labels_poster
            poster = draw(opened, photo_map, size)
    save_picture(out, poster, quality=90, compress_level=3)
    say(f"Wrote {out} ({poster.width} x {poster.height} pixels)")


def _write_names(poster: "Image.Image", names: "list[MapName]", columns: int) -> int:
    """Returns how many were written."""
    from PIL import ImageDraw, ImageFont

    # On a small poster the type keeps its size, and there is room for fewer names.
    enlarged = max(poster.width / _NAMED_AS_IF, 1)
    tile, size = poster.width / columns, _TYPE_SIZE * enlarged
    shown = [name for name in names if name.view == "mosaic" and name.is_shown(tile / enlarged)]
    pen, font = ImageDraw.Draw(poster, "RGBA"), ImageFont.load_default(size)
    for name in shown:
        x, y = (name.column + 0.5) * tile, (name.row + 0.5) * tile
        across, down = (font.getlength(name.text) + size) / 2, size * 0.75
        pen.rounded_rectangle((x - across, y - down, x + across, y + down), down, "#000b")
        pen.text((x, y), name.text, "white", font, anchor="mm")
    return len(shown)
