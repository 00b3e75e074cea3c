"""What only POSIX systems have. Elsewhere, a test that needs it is skipped."""

import os

import pytest


def make_pipe(path):
    if not hasattr(os, "mkfifo"):
        pytest.skip("folders here hold no pipes")
    os.mkfifo(path)
