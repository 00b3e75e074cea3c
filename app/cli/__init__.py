"""The command line. Each command imports what it needs when it runs, so that `--help` answers at once."""

import gc
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from indexer.threads import limit_library_threads

# The shells' status for Ctrl-C, which typer gives too.
INTERRUPTED = 130


@contextmanager
def importing() -> Iterator[None]:
    """What is imported is never garbage, and so need never be searched for it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def main() -> None:
    limit_library_threads()
    # A name may hold what the locale cannot show. Windows would write files and pipes in an old code page.
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding="utf-8" if sys.platform == "win32" else None, errors="backslashreplace"
            )
    try:
        with importing():
            from app.cli.commands import run
        run()
    except KeyboardInterrupt:  # during the imports
        sys.exit(INTERRUPTED)
    finally:
        gc.freeze()  # or Python would search all that was loaded for garbage on its way out
