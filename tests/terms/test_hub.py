"""Downloads, against a hub of one model on this machine."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import numpy as np
import pytest
from huggingface_hub import constants

from spherere.errors import InputError
from spherere.terms.sources.encoder_source import EncoderSource
from tests.terms.lookup import term_vectors
from tests.world import ROOT

NAME, COMMIT, FOLDER = "own/tiny", "a" * 40, ROOT / "tests/fixtures/encoder"
FILES = {str(file.relative_to(FOLDER)): file.read_bytes() for file in FOLDER.rglob("*") if file.is_file()}


def blob(name):
    if name.endswith(".safetensors"):
        return hashlib.sha256(FILES[name]).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(FILES[name]) + FILES[name]).hexdigest()


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        status, headers = 200, {"X-Repo-Commit": COMMIT}
        if "/resolve/" in self.path:
            name = unquote(self.path).split(f"{COMMIT}/")[1]
            body, headers["ETag"] = FILES[name], blob(name)
            if "gated" in self.path:
                status, headers = 401, {"X-Error-Code": "GatedRepo"}
        elif "/tree/" in self.path:
            tree = [
                {"type": "file", "path": name, "size": len(FILES[name]), "oid": blob(name)} for name in FILES
            ]
            body = json.dumps(tree).encode()
        else:
            body = json.dumps({"id": NAME, "sha": COMMIT}).encode()
        self.send_response(status)
        for header in {**headers, "Content-Length": len(body)}.items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, address = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**10)  # as some set it, to wait for ever
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        yield SimpleNamespace(
            requests=server.requests,
            snapshot=tmp_path / "hub/models--own--tiny/snapshots" / COMMIT,
            go_offline=lambda: monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True),
        )
        server.shutdown()


def test_a_model_is_downloaded_once_with_its_modules(hub, tmp_path):
    source = EncoderSource.named(NAME, tmp_path)
    assert (source.identity, source.files) == (COMMIT, EncoderSource.named(str(FOLDER), tmp_path).files)
    assert np.any(term_vectors(source, ["dog"], tmp_path))
    hub.requests.clear()
    assert EncoderSource.named(NAME, tmp_path) == source
    assert not hub.requests


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(file.read_bytes()[:20])])
def test_whatever_the_cache_lacks_or_has_spoilt_is_fetched(hub, tmp_path, damage):
    source, repository = EncoderSource.named(NAME, tmp_path), hub.snapshot.parents[1]
    for file in [
        *(hub.snapshot / name for name in FILES),
        repository / "refs/main",
        *repository.glob("trees/*"),
    ]:
        damage(file)
        assert EncoderSource.named(NAME, tmp_path) == source


@pytest.mark.parametrize("name", ["tokenizer.json", "modules.json", "1_Pooling/config.json"])
def test_or_the_model_is_refused(hub, tmp_path, name):
    EncoderSource.named(NAME, tmp_path)
    hub.go_offline()
    (hub.snapshot / name).write_bytes(b"{")
    with pytest.raises(InputError, match=f"{name} is damaged"):
        EncoderSource.named(NAME, tmp_path)
    (hub.snapshot / name).unlink()
    with pytest.raises(InputError, match=r"some files .* are not on this machine"):
        EncoderSource.named(NAME, tmp_path)


def test_mean_pooling_needs_no_modules(hub, tmp_path):
    source = EncoderSource.named(NAME, tmp_path, "mean")
    assert not (hub.snapshot / "1_Pooling").exists()
    hub.go_offline()
    assert EncoderSource.named(NAME, tmp_path, "mean", COMMIT) == source


def test_a_gated_model_is_named_as_one(hub, tmp_path):
    with pytest.raises(InputError, match=r"is a gated model.*HF_TOKEN"):
        EncoderSource.named("own/gated", tmp_path)
