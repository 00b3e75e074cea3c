"""The product as users run it: the real command, and a real server on a loopback port."""

import csv
import json
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

COMMAND = shlex.split(os.environ.get("COMMAND_UNDER_TEST", "")) or [sys.executable, "-m", "app"]


def environment(**more):
    if "XDG_DATA_HOME" in more:  # or on Windows a test would fill the user's own directory
        more["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = more["XDG_DATA_HOME"]
    kept = [
        key for key in os.environ if key == "LOOKALIKE_DEFAULT_PASSES" or not key.startswith("LOOKALIKE_")
    ]
    return {key: os.environ[key] for key in kept} | more


def lookalike(*arguments, check=True, env=None):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=environment(**env or {}),
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def lookalike_json(*arguments):
    return json.loads(lookalike(*arguments, "--json").stdout)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return value


@contextmanager
def serving(*arguments, command="serve", env=None, ready=True):
    """A client of the running server. `client.process` is the server, and `client.log()` what it has printed."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        httpx.Client(timeout=120) as client,
    ):
        log = Path(scratch, "log")
        # The server picks its own port: one picked for it could be another test's by the time it binds.
        line = [*COMMAND, command, "--port", "0", *map(str, arguments)]
        with log.open("wb") as out:
            client.process = subprocess.Popen(line, stdout=out, stderr=out, env=environment(**env or {}))
        client.log = lambda: log.read_text(encoding="utf-8", errors="replace")

        def announced():
            assert client.process.poll() is None, client.log()
            return re.search(r" at (http://\S+)/\n", client.log())

        try:
            client.base_url = wait_until(announced, 240)[1]
            client.get("/healthz").raise_for_status()
            wait_until(lambda: not ready or client.get("/readyz").is_success, 240)
            yield client
        finally:
            client.process.terminate()
            client.process.wait(30)


def ask(client, route, file, **parameters):
    """The body that an upload to /api/`route` gets."""
    response = client.post(f"/api/{route}", params=parameters, files={"file": (file.name, file.read_bytes())})
    assert response.is_success, response.text
    return response.json()


def manifest_rows(folder):
    with (folder / "manifest.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
