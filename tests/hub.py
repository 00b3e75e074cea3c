"""A mock of the Hugging Face hub on loopback, which can refuse, stall, or drop a connection."""

import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# The hub's client writes what arrives in pieces of this many bytes.
KEPT_AT_ONCE = 10 * 2**20


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self, start=0):
        hub, file = self.server, self.server.file
        hub.requests.append((self.path, self.headers["Authorization"]))
        self.send_response(206 if start else hub.status)
        self.send_header("X-Repo-Commit", file.revision)
        self.send_header("ETag", file.sha256)
        self.send_header("Content-Length", file.size - start)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{file.size - 1}/{file.size}")
        self.end_headers()

    def do_GET(self):
        start = int(re.search(r"\d+", self.headers["Range"] or "0")[0])
        body = self.server.bodies.pop(0) if self.server.bodies else None
        self.do_HEAD(start)
        self.server.starts.append(start)
        if body is None:
            self.rfile.read()  # until the client hangs up
        else:
            self.wfile.write(body[start:])


@contextmanager
def mock_hub(file, home):
    """It answers for the published `file` with its `status`, and with each of its `bodies` in turn, and then stalls.

    A short body is a dropped connection. `starts` has the byte that each download was asked from.
    A process with its `environment` uses it, and keeps the hub's cache in `home`.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as hub:
        hub.file, hub.status, hub.bodies, hub.requests, hub.starts = file, 200, [], [], []
        hub.environment = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(home)}
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        yield hub
        hub.shutdown()
