from pathlib import Path
from typing import Annotated, Literal

import typer

from imgsom.cli.options import ExtractorOption, LibraryOption, open_library
from imgsom.cli.output import say
from imgsom.cli.picture_file import check_destination, save_picture


def command(
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .jpg, .png or .webp file.")],
    view: Annotated[
        Literal["mosaic", "u-matrix"],
        typer.Option(help="Every photo in a tile of its own, or the borders between clusters."),
    ] = "mosaic",
    size: Annotated[
        int, typer.Option(metavar="PIXELS", help="The poster's longer side, at most.")
    ] = 4096,
    extractor: ExtractorOption = None,
    library: LibraryOption = None,
) -> None:
    """Draw the library's map as a poster."""
    from PIL import Image

    from imgsom.library import tile_side, u_matrix_poster

    check_destination(out, (".jpg", ".jpeg", ".png", ".webp"))
    with open_library(library) as opened:
        photo_map = opened.map(extractor)
        if view == "mosaic":
            slots = opened.mosaic(photo_map)
            poster = opened.draw(slots, tile_side(slots, size))
        else:
            poster = u_matrix_poster(photo_map.som(), size)
    save_picture(out, Image.fromarray(poster), quality=90, compress_level=3)
    say(f"Wrote {out} ({poster.shape[1]} x {poster.shape[0]} pixels)")
