import os

import pytest
import typer

from app.cli.commands import cli
from app.cli.wildcards import expanded


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("search *.png", "search a.png b.png"),
        ("search --json ?.png -k 3", "search --json a.png b.png -k 3"),
        ("search *.gif", "search *.gif"),
        ("search [a].jpg [a]*", "search [a].jpg [a].jpg"),
        ("search --text * *.png", "search --text * a.png b.png"),
        ("index --text ?.png", "index --text a.png b.png"),
        ("index . --exclude *.png --exclude=*.png", "index . --exclude *.png --exclude=*.png"),
        ("duplicates --prefer *", "duplicates --prefer *"),
        ("evaluate s3r *.png --out *", "evaluate s3r a.png b.png --out *"),
        ("index ~/x --collection ~ --exclude ~*", "index HOME/x --collection HOME --exclude ~*"),
        ("search --text $HOME%HOME%", "search --text $HOME%HOME%"),
    ],
)
def test_paths_are_expanded_and_other_text_is_not(typed, meant, tmp_path, monkeypatch):
    for name in "a.png", "b.png", "a.jpg", "[a].jpg":
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", "HOME")
    assert list(expanded(typed.split(), typer.main.get_command(cli))) == meant.split()
