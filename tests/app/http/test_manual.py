import re
import subprocess
import sys
from pathlib import Path

import pytest

from app.http.settings import ServerSettings
from tests.app.http.calls import TOKEN, body, jpeg
from tests.running import environment, lookalike, serving

ROOT = Path(__file__).parents[3]
MANUAL = (ROOT / "docs" / "http.md").read_text(encoding="utf-8")
RUNNERS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}


def test_the_examples_run(album_collection, tmp_path):
    (tmp_path / "photo.jpg").write_bytes(jpeg("coffee", 5))
    examples = re.findall(r"```(sh|python)\n(.*?)```", MANUAL, re.DOTALL)
    examples += re.findall(
        r"```(python)\n(.*?)```", (ROOT / "docs" / "bulk.md").read_text("utf-8"), re.DOTALL
    )
    assert len(examples) > 3
    with serving("--collection", album_collection, "--token", TOKEN, "--public", "read") as client:
        for language, code in examples:
            code = code.replace(":8000", f":{client.base_url.port}").replace(
                "curl ", "curl --fail-with-body "
            )
            done = subprocess.run(
                [*RUNNERS[language], code],
                cwd=tmp_path,
                env=environment(TOKEN=TOKEN, PYTHONPATH=str(ROOT / "client")),
                capture_output=True,
            )
            assert done.returncode == 0, (code, done.stdout, done.stderr)


def test_every_route_is_in_the_manual(local):
    paths = body(local.get("/openapi.json"))["paths"]
    routes = [f"`{method.upper()} {path}`" for path, methods in paths.items() for method in methods]
    assert [route for route in routes if route not in MANUAL] == []


@pytest.mark.parametrize(
    "text", [lambda: MANUAL, lambda: lookalike("serve", "--help").stdout], ids=["manual", "help"]
)
def test_every_setting_is_a_documented_flag(text):
    assert {f"--{name.replace('_', '-')}" for name in ServerSettings.model_fields} <= set(
        re.findall(r"--[a-z-]+", text())
    )
