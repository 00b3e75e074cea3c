"""The command line. Each command imports what it needs when it runs, so that `--help` answers at once."""

import io
import sys

from indexer.threads import limit_library_threads

# The shells' status for Ctrl-C, which typer gives too.
INTERRUPTED = 130


def main() -> None:
    limit_library_threads()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may hold what the locale cannot show
    try:
        from app.cli.commands import run

        run()
    except KeyboardInterrupt:  # during the imports
        sys.exit(INTERRUPTED)
