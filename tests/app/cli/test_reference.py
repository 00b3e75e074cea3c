"""docs/cli.md is made from the commands themselves. `python -m tests.app.cli.test_reference` writes it."""

import inspect
import re
from pathlib import Path

import typer

from app.cli.commands import cli
from app.http.settings import ServerSettings

PAGE = Path(__file__).parents[3] / "docs" / "cli.md"
INTRODUCTION = """\
<!-- Generated: python -m tests.app.cli.test_reference -->
# The command line

Results go to standard output; progress, logs and errors go to standard error. With `--json`, `search`, `classify`,
`geocode`, `duplicates` and `info` print the body that [HTTP](http.md) returns. The exit status is 0 on success, 1
after an error, 2 for a line that cannot be parsed and 130 after Ctrl-C.
"""


def commands(command, words=("lookalike",)):
    yield " ".join(words), command
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, (*words, name))


def section(line, command):
    context = command.context_class(command, info_name=line)
    yield f"## {line}\n"
    yield f"```\n{' '.join([line, *command.collect_usage_pieces(context)])}\n```\n"
    yield inspect.cleandoc(command.help) + "\n"
    if records := [record for parameter in command.params if (record := parameter.get_help_record(context))]:
        yield "| Option | Meaning |\n|---|---|"
        for name, meaning in records:
            yield f"| `{cell(name)}` | {cell(meaning)} |"
        yield ""


def cell(text):
    return " ".join(text.split()).replace("|", r"\|")


def variables(everything):
    flags = {it.envvar: it.opts[0] for _, command in everything for it in command.params if it.envvar}
    flags |= {
        f"LOOKALIKE_{name.upper()}": f"--{name.replace('_', '-')}" for name in ServerSettings.model_fields
    }
    yield "## Variables\n\nA flag wins over its variable.\n\n| Variable | Flag |\n|---|---|"
    for variable, flag in sorted(flags.items()):
        yield f"| `{variable}` | `{flag}` |"


def reference():
    everything = list(commands(typer.main.get_command(cli)))
    sections = [row for line, command in everything for row in section(line, command)]
    return "\n".join([INTRODUCTION, *sections, *variables(everything), ""])


def test_the_reference_is_up_to_date():
    assert PAGE.read_text(encoding="utf-8") == reference(), __doc__


def test_the_reference_has_every_variable_that_the_source_names():
    sources = [file.read_text(encoding="utf-8") for file in (PAGE.parents[1] / "app").rglob("*.py")]
    named = {name for source in sources for name in re.findall(r"LOOKALIKE_[A-Z_]+", source)}
    assert named <= set(re.findall(r"`(LOOKALIKE_\w+)`", reference()))


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
