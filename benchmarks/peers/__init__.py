"""What a user would build instead. Each is a script that runs in an environment of its own."""

from pathlib import Path

SCRIPTS = Path(__file__).parent
