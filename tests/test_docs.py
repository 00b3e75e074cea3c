"""The manual is true to the product. docs/http.md and docs/cli.md have tests of their own beside the code."""

import importlib.util
import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from app.cli.commands import cli
from tests.photos import save, view
from tests.running import lookalike

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def shell_lines(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return [
        shlex.split(line, comments=True)
        for block in blocks
        for line in block.replace("\\\n", " ").splitlines()
    ]


def commands(page):
    return [words[words.index("lookalike") + 1 :] for words in shell_lines(page) if "lookalike" in words]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), anchor


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@each_page
def test_examples_name_only_commands_options_and_benchmarks_that_exist(page):
    for words in commands(page):
        command = typer.main.get_command(cli)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        options = {name for parameter in command.params for name in parameter.opts + parameter.secondary_opts}
        assert {word for word in words if word.startswith("--")} <= options
    for name in re.findall(r"benchmarks[./](\w+(?:[./](?!py\b)\w+)?)", page.read_text(encoding="utf-8")):
        assert importlib.util.find_spec(f"benchmarks.{name}".replace("/", "."))


@pytest.mark.slow
def test_getting_started_runs_as_written(album, tmp_path):
    drive = tmp_path / "old-drive"
    shutil.copytree(album.folder / "coffee", drive / "Pictures")
    places = {
        "~/Pictures": drive / "Pictures",
        "query.jpg": save(view("coffee", 5), tmp_path / "query.jpg"),
        "/media/backup/lookalike": tmp_path / "backup",
        "/media/old-drive": drive,
        "/media/new-drive": tmp_path / "new-drive",
    }
    printed = {}
    for name, *words in commands(ROOT / "docs" / "getting-started.md"):
        if name == "relink":
            drive.rename(places["/media/new-drive"])
        if name != "serve":  # it never ends; the HTTP manual's examples run against one
            home = {
                "LOOKALIKE_COLLECTION": str(tmp_path / "collection"),
                "LOOKALIKE_DEFAULT_PASSES": "text,ocr",
            }
            printed[name] = lookalike(name, *(places.get(word, word) for word in words), env=home).stdout
    assert "0.jpg" in printed["search"]
    assert "new-drive" in printed["relink"]


def test_the_researchers_guide_runs_as_written(album, tmp_path):
    places = {word: tmp_path / word for word in ("dataset-index", "held-out", "report.html", "out")}
    places |= {
        "dataset": album.folder,
        "query.jpg": save(view("coffee", 5), places["held-out"] / "coffee" / "5.jpg"),
    }
    printed = {
        name: lookalike(name, *(places.get(word, word) for word in words)).stdout
        for name, *words in commands(ROOT / "docs" / "research.md")
    }
    assert printed["classify"].splitlines()[1].split()[1] == "coffee"
    assert "Wrote 18 rows" in printed["export"]
    assert places["report.html"].exists()
