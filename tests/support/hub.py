"""A stand-in for the Hugging Face Hub, on loopback, whose download of the weights stalls half-way."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c" * 40
_HALF = 10 * 2**20  # what the Hub's client reads at a time
_SIZES = {"a.safetensors": 2, "b.safetensors": 2 * _HALF}


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.rpartition("/")[2]
        self._begin(_SIZES[name], {"ETag": name.encode().hex(), "X-Repo-Commit": COMMIT})

    def do_GET(self):
        if "/resolve/" not in self.path:
            files = [
                {"type": "file", "path": name, "size": size, "oid": name} for name, size in _SIZES.items()
            ]
            model = {"id": "o/m", "sha": COMMIT, "siblings": [{"rfilename": name} for name in _SIZES]}
            self._begin(len(body := json.dumps(files if "/tree/" in self.path else model).encode()), {})
            self.wfile.write(body)
            return
        self.do_HEAD()
        half = bytes(_SIZES[self.path.rpartition("/")[2]] // 2)
        with suppress(OSError):
            self.wfile.write(half)
            if len(half) == _HALF:
                self.server.go_on.wait()
            self.wfile.write(half)

    def _begin(self, size, headers):
        self.send_response(200)
        for name, value in {"Content-Length": size, **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def stalling_hub(monkeypatch, cache):
    """For new processes. Setting the event that it gives lets downloads finish."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.go_on = threading.Event()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(cache))
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.go_on
        finally:
            server.go_on.set()
            server.shutdown()
