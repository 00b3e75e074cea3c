import json
import sys
from types import SimpleNamespace

import pytest

from app.cli.commands import run


@pytest.fixture
def cli(capsys, monkeypatch):
    """The command line, run in this process. Unless it `fails`, it must succeed."""

    def call(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["lookalike", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            run()
        out, err = capsys.readouterr()
        assert bool(ending.value.code) == fails, out + err
        return json.loads(out) if "--json" in arguments else SimpleNamespace(out=out, err=err)

    return call


@pytest.fixture
def library(library, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_COLLECTION", str(library.root))
    return library
