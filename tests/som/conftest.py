import pytest


@pytest.fixture
def pyplot():
    """Matplotlib without a window, and with no figure left open afterwards."""
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    yield pyplot
    pyplot.close("all")
