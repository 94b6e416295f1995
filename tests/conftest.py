import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    """The whole suite runs in two processes, unless `-n` says otherwise."""
    is_whole = config.args_source == config.ArgsSource.TESTPATHS
    is_open = getattr(config.option, "numprocesses", 0) is None
    if is_whole and is_open and not hasattr(config, "workerinput"):
        config.option.numprocesses, config.option.dist = 2, "loadfile"
        config.option.loadscopereorder = False  # or files with a few long tests would come last
        # Each has a core to itself at best, so threads that spin for work only take the other's.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public photo sets and format files, which are not part of the project."""
    folder = os.environ.get("IMGSOM_TEST_DATA")
    if not folder:
        pytest.skip("IMGSOM_TEST_DATA does not name the folder of outside test photos")
    return Path(folder)


@pytest.fixture(autouse=True)
def _keep_out_of_the_users_library(monkeypatch, tmp_path):
    monkeypatch.setenv("IMGSOM_LIBRARY", str(tmp_path / "default-library"))
    monkeypatch.delenv("IMGSOM_TOKEN", raising=False)


@pytest.fixture(scope="session", autouse=True)
def no_models(tmp_path_factory):
    """Where models would go. No test or server finds the user's, or downloads one."""
    folder = tmp_path_factory.mktemp("caches") / "models"
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("IMGSOM_MODELS", str(folder))
        monkeypatch.setenv("HF_HUB_CACHE", str(folder.with_name("hub")))
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        yield folder
