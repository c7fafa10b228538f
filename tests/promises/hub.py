"""A model hub on a loopback port, whose download of a real model stops half way."""

import contextlib
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.search.test_models import SMALL, published

_WEIGHTS = "onnx/model.onnx"


class StallingHub(ThreadingHTTPServer):
    """`settings` point passdown at it, with an empty cache in `folder`."""

    def __init__(self, folder):
        self.files = {name: published(SMALL, name) for name in ("config.json", "tokenizer.json", _WEIGHTS)}
        super().__init__(("127.0.0.1", 0), _Handler)
        self.stalled, self.recovered = threading.Event(), threading.Event()
        self.settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HOME": str(folder / "huggingface"),
            "XDG_CACHE_HOME": str(folder),
            "PASSDOWN_EMBEDDER": SMALL,
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.recovered.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._announce()

    def do_GET(self):
        content = self._announce()
        with contextlib.suppress(ConnectionError):
            if self.path.endswith(_WEIGHTS) and not self.server.recovered.is_set():
                self.wfile.write(content[: len(content) // 2])
                self.server.stalled.set()
                self.server.recovered.wait()
            else:
                self.wfile.write(content)

    def _announce(self):
        """Send the headers, and return what follows them."""
        name = self.path.partition("/resolve/main/")[2]
        file = self.server.files.get(name)
        start = int(self.headers.get("Range", "").removeprefix("bytes=").partition("-")[0] or 0)
        content = file.read_bytes()[start:] if file else b""
        self.send_response((206 if start else 200) if file else 404)
        self.send_header("X-Repo-Commit", "1" * 40)
        self.send_header("Content-Length", str(len(content)))
        if file:
            self.send_header("ETag", hashlib.sha256(name.encode()).hexdigest())
        else:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.end_headers()
        return content

    def log_message(self, *_):
        pass
