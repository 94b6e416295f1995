from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from imgsom.cli.commands.train import ScheduleOption
from imgsom.cli.output import say
from imgsom.cli.picture_file import check_destination, save_picture

if TYPE_CHECKING:
    from PIL.Image import Image

    from imgsom.som import Step

_SIDE, _CAPTION = 448, 32
_MARGIN = 16
_FRAMES = 100
_PAPER, _INK = (250, 250, 250), (30, 60, 110)


def command(
    name: Annotated[
        Literal["mesh", "colours"],
        typer.Argument(
            help="mesh: a 16 x 16 net unfolds over the unit square."
            " colours: a 32 x 32 map sorts RGB colours."
        ),
    ],
    schedule: ScheduleOption = "exponential",
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .gif, .png or .webp file; by default NAME.gif."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed gives another run.")] = 0,
) -> None:
    """Write an animation of a map learning, one sample at a time."""
    from imgsom.som.demos import demo_steps

    out = out or Path(f"{name}.gif")
    check_destination(out, (".gif", ".png", ".webp"))
    draw = _net if name == "mesh" else _swatches
    frames = [
        _captioned(draw(step), step)
        for step in demo_steps(name, schedule, seed)
        if step.epoch % (step.epochs // _FRAMES) == 0
    ]
    milliseconds = [800, *[80] * (len(frames) - 2), 2500]
    save_picture(
        out, frames[0], save_all=True, append_images=frames[1:], duration=milliseconds, loop=0
    )
    say(f"Wrote {out}")


def _net(step: "Step") -> "Image":
    from PIL import Image, ImageDraw, ImageOps

    # Drawn at twice the size, as Pillow's lines are not smoothed.
    picture = Image.new("L", (2 * _SIDE, 2 * _SIDE), 255)
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 0, 2 * _SIDE - 1, 2 * _SIDE - 1), outline=190, width=2)
    knots = step.weights * 2 * _SIDE
    for thread in (*knots, *knots.swapaxes(0, 1)):
        pen.line(thread.ravel().tolist(), fill=70, width=2)
    for x, y in knots.reshape(-1, 2).tolist():
        pen.circle((x, y), 5, fill=0)
    return ImageOps.colorize(picture.reduce(2), _INK, _PAPER)


def _swatches(step: "Step") -> "Image":
    from PIL import Image

    colours = Image.fromarray((step.weights * 255).round().astype("uint8"))
    return colours.resize((_SIDE, _SIDE), Image.Resampling.NEAREST)


def _captioned(picture: "Image", step: "Step") -> "Image":
    from PIL import Image, ImageDraw

    frame = Image.new("RGB", (_SIDE + 2 * _MARGIN, _SIDE + 2 * _MARGIN + _CAPTION), _PAPER)
    frame.paste(picture, (_MARGIN, _MARGIN))
    pen = ImageDraw.Draw(frame)
    texts = (
        f"epoch {step.epoch} of {step.epochs}",
        f"rate {step.rate:.2f}",
        f"radius {step.radius:.1f}",
    )
    for left, text in zip((0, 220, 360), texts, strict=True):
        pen.text((_MARGIN + left, _SIDE + 2 * _MARGIN), text, _INK, font_size=16)
    return frame
