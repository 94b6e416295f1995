"""Getting a model, from a hub of our own on loopback."""

import errno
import hashlib
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from imgsom import ExtractorError
from imgsom.features import get_extractor
from imgsom.features.models import download
from imgsom.features.models.model import CACHE_VARIABLE, CONVERTING, DOWNLOADING, WAITING
from tests.features.tiny_models import tiny_files, use_tiny_model

FILES = tiny_files("siglip")
WEIGHTS = FILES["model.safetensors"]
TOTAL = sum(map(len, FILES.values()))
REAL = get_extractor("siglip").model
MODEL = replace(
    REAL,
    files=[
        replace(file, size=len(data), sha256=hashlib.sha256(data).hexdigest())
        for file, data in zip(REAL.files, FILES.values(), strict=True)
    ],
    converted_size=TOTAL,
)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        if name not in hub.files:
            return self.send_error(404)
        start = int(self.headers["Range"][len("bytes=") : -1]) if hub.takes_ranges else 0
        hub.asked.append((name, start))
        self.send_response(206 if hub.takes_ranges else 200)
        self.send_header("Content-Length", len(hub.files[name]) - start)
        self.end_headers()
        return self.wfile.write(hub.files[name][start:][: hub.drops_after])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked = dict(FILES), []
        server.takes_ranges, server.drops_after = True, None
        server.handle_error = lambda *_: None  # a client that cancels
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for variable in ("HF_HUB_OFFLINE", "SSL_CERT_FILE", "SSL_CERT_DIR", MODEL.variable):
            monkeypatch.delenv(variable, raising=False)
        monkeypatch.setattr(download, "_CHUNK", 50_000)
        yield server
        server.shutdown()


class Cancelled(Exception):
    pass


def cancel(stage, after):
    def progress(name, done, _):
        if name == stage and done >= after:
            raise Cancelled

    with pytest.raises(Cancelled):
        MODEL.prepare(progress)


def refused(message, model=MODEL):
    with pytest.raises(ExtractorError, match=message):
        model.prepare()
    assert not model.ready


def folders(tmp_path):
    return sorted(path.name for path in (tmp_path / "cache").iterdir() if path.is_dir())


def test_asking_about_a_model_fetches_and_writes_nothing(hub, tmp_path):
    assert (REAL.ready, REAL.download_size) == (False, 1_505_041_907)
    assert (hub.asked, os.listdir(tmp_path)) == ([], [])


def test_it_is_fetched_once_with_progress_and_only_the_result_is_kept(hub, tmp_path):
    calls = []
    folder = MODEL.prepare(lambda *call: calls.append(call))
    sizes = [done for stage, done, total in calls if (stage, total) == (DOWNLOADING, TOTAL)]
    assert sizes == sorted(sizes) and (sizes[0], sizes[-1]) == (0, TOTAL) and len(sizes) > 10
    assert calls[-1] == (CONVERTING, 4, 4)
    assert (MODEL.ready, MODEL.download_size, MODEL.prepare()) == (True, 0, folder)
    assert len(hub.asked) == 2 and folders(tmp_path) == [folder.name]


@pytest.mark.parametrize("takes_ranges", [True, False])
def test_a_cancelled_download_resumes(hub, takes_ranges):
    hub.takes_ranges = takes_ranges
    cancel(DOWNLOADING, 200_000)
    assert (MODEL.ready, MODEL.download_size) == (False, TOTAL - 200_000)
    MODEL.prepare()
    assert hub.asked[1] == ("model.safetensors", 200_000 * takes_ranges)


def test_a_connection_that_drops_is_retried_while_it_gets_further(hub):
    hub.drops_after = 0
    refused("no connection")
    hub.drops_after = 400_000
    MODEL.prepare()
    assert ("model.safetensors", 400_000) in hub.asked


def test_a_cancelled_conversion_leaves_no_model_and_keeps_the_download(hub, tmp_path):
    cancel(CONVERTING, 2)
    assert (MODEL.ready, MODEL.download_size, folders(tmp_path)) == (False, 0, ["siglip.download"])
    MODEL.prepare()
    assert len(hub.asked) == 2


def test_a_second_caller_waits_and_can_give_up(hub):
    has_begun, may_go_on = threading.Event(), threading.Event()
    with ThreadPoolExecutor() as threads:
        first = threads.submit(MODEL.prepare, lambda *_: has_begun.set() or may_go_on.wait(20))
        has_begun.wait(20)
        cancel(WAITING, 0)
        assert MODEL.prepare(lambda *_: may_go_on.set()) == first.result()
    assert len(hub.asked) == 2


def test_a_failed_download_says_why_and_what_to_do(hub, monkeypatch):
    hub.files["model.safetensors"] = WEIGHTS[:-1] + bytes([WEIGHTS[-1] ^ 1])
    refused("arrived damaged.*IMGSOM_SIGLIP_MODEL to a folder with its model.safetensors and")
    assert MODEL.download_size == TOTAL
    hub.files["model.safetensors"] = WEIGHTS + b"more"
    refused("arrived damaged")
    hub.files["model.safetensors"] = b"<html>Log in to this network</html>"
    refused("only a part")
    hub.files = {}
    refused("answered 404")
    monkeypatch.setenv("SSL_CERT_FILE", "no-such-file")
    refused("certificates")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    refused("HF_HUB_OFFLINE is set")


def test_a_full_disk_is_found_beforehand_or_on_the_way(hub, tmp_path, monkeypatch):
    refused("it needs [0-9,]+ MB.* IMGSOM_MODELS", replace(MODEL, converted_size=10**18))
    assert hub.asked == []

    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", fail)
    refused("No space left.* IMGSOM_MODELS")
    assert folders(tmp_path) == ["siglip.download"]


def test_a_damaged_model_is_made_again_but_a_copied_one_is_not():
    weights = MODEL.prepare() / "text-int8.weights"
    whole = weights.read_bytes()
    os.utime(weights, (1, 1))
    assert MODEL.ready
    weights.write_bytes(whole[::-1])
    assert not MODEL.ready
    MODEL.prepare()
    assert weights.read_bytes() == whole


def test_intact_files_in_the_hubs_own_cache_are_used_and_left(hub):
    weights, tokenizer = (file.in_hub_cache for file in MODEL.files)
    weights.parent.mkdir(parents=True)
    weights.write_bytes(WEIGHTS)
    tokenizer.write_bytes(FILES["tokenizer.model"][::-1])
    MODEL.prepare()
    assert hub.asked == [("tokenizer.model", 0)] and weights.exists()


def test_a_folder_stands_in_for_the_hub_and_is_needed_only_once(hub, tmp_path, monkeypatch):
    source = use_tiny_model(monkeypatch, tmp_path)
    assert (MODEL.ready, MODEL.download_size) == (False, 0)
    MODEL.prepare()
    shutil.rmtree(source)
    assert MODEL.ready and hub.asked == []


def test_other_weights_never_pass_for_the_real_ones(tmp_path, monkeypatch):
    use_tiny_model(monkeypatch, tmp_path)
    REAL.prepare()
    assert REAL.ready
    monkeypatch.delenv(REAL.variable)
    assert not REAL.ready


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("tokenizer.model", b"", "which lacks tokenizer.model"),
        ("tokenizer.model", b"other", "tokenizer.model is damaged"),
        ("model.safetensors", WEIGHTS[::-1], "model.safetensors is damaged"),
        ("model.safetensors", WEIGHTS[:-9], "is damaged, or is not google/siglip2"),
        ("model.safetensors", tiny_files("dino")["model.safetensors"], "it lacks 'text_model"),
    ],
    ids=["missing", "other tokenizer", "overwritten", "cut short", "other model"],
)
def test_a_wrong_folder_is_refused(tmp_path, monkeypatch, name, data, message):
    (use_tiny_model(monkeypatch, tmp_path) / name).write_bytes(data)
    refused(message)
    assert folders(tmp_path) == []
