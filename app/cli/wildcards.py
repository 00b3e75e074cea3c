"""What a POSIX shell does to paths before a program sees them, and Windows' shells do not."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any


def expanded(arguments: Sequence[str], command: Any) -> Iterator[str]:
    """`~` is expanded at the start of any path, and `*` and `?` except in an option's value."""
    for before, argument in pairwise(["", *arguments]):
        is_value = any(
            before in it.opts and not it.is_flag for it in command.params if before.startswith("-")
        )
        command = getattr(command, "commands", {}).get(argument, command)
        if re.match(r"~([\\/]|$)", argument):
            argument = os.path.expanduser(argument)  # noqa: PTH111, as a path would lose a last slash
        if is_value or argument.startswith("-"):
            yield argument
        else:
            yield from _matches(argument) or [argument]


def _matches(pattern: str) -> list[str]:
    """Windows' names may have brackets, so those stand for themselves."""
    return sorted(glob.glob(pattern.replace("[", "[[]"), recursive=True))  # noqa: PTH207, as it may be absolute
