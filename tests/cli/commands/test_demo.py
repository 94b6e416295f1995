import numpy as np
import pytest
from PIL import Image

from imgsom.cli import main
from imgsom.som.demos import demo_steps


@pytest.fixture(autouse=True)
def _few_frames(monkeypatch, tmp_path):
    monkeypatch.setattr("imgsom.cli.commands.demo._FRAMES", 4)
    monkeypatch.chdir(tmp_path)


def frames(path):
    with Image.open(path) as animation:
        for frame in range(animation.n_frames):
            animation.seek(frame)
            yield np.asarray(animation.convert("RGB"), int)


def test_the_mesh_has_a_knot_at_every_trained_weight():
    assert main(["demo", "mesh"]) == 0
    *earlier, last = frames("mesh.gif")
    x, y = (16 + list(demo_steps("mesh"))[-1].weights * 448).astype(int).T
    assert len(earlier) == 4
    assert last[y, x].max() < 130 < earlier[0][y, x].max()


def test_the_colours_are_the_trained_weights():
    assert main(["demo", "colours", "--schedule", "two-phase", "--out", "c.PNG"]) == 0
    shown = list(frames("c.PNG"))[-1][23:464:14, 23:464:14]
    trained = list(demo_steps("colours", "two-phase"))[-1].weights
    np.testing.assert_allclose(shown, trained * 255, atol=0.51)


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_only_its_own_animation_is_replaced(tmp_path, capsys, name):
    assert main(["demo", "colours", "--out", name]) == 0
    assert main(["demo", "colours", "--out", name]) == 0
    Image.new("RGB", (8, 8)).save(name)
    photo = (tmp_path / name).read_bytes()
    assert main(["demo", "colours", "--out", name]) == 1
    assert "did not draw it" in capsys.readouterr().err
    assert (tmp_path / name).read_bytes() == photo
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["net"], "mesh"),
        (["mesh", "--schedule", "linear"], "two-phase"),
        (["mesh", "--out", "a.mp4"], ".gif"),
        (["mesh", "--out", "nowhere/a.gif"], "no folder"),
    ],
)
def test_mistakes_are_named(capsys, arguments, message):
    assert main(["demo", *arguments]) != 0
    assert message in capsys.readouterr().err
