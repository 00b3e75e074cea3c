"""Fit a preset's tuning on the real sets, and write it to the preset's data file.

Each step is also fitted once without each of its folds, and those values are kept beside the collections, for
the benchmarks to measure with.
"""

import json
from importlib import import_module

from benchmarks.fitting.held_out import held_out, held_out_file
from benchmarks.fitting.siglip_mean import write_siglip_mean
from benchmarks.sets import parser
from models.presets.preset import PRESETS

# Modules of this package, in order: a step sees the values of those before it. Each has `FOLDS`, the names of
# what it can leave out, and `fit(arguments, without)`, which returns the section of its name.
STEPS: list[str] = ["search", "streets", "classes", "places", "objects", "sentences"]


def write_section(file, name, values):
    sections = json.loads(file.read_bytes()) if file.exists() else {}
    sections[name] = json.loads(json.dumps(values), parse_float=lambda text: float(f"{float(text):.4g}"))
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(dict(sorted(sections.items())), indent=2) + "\n", encoding="utf-8")
    return sections[name]


def run_step(arguments, name):
    step, preset = import_module(f"benchmarks.fitting.{name}"), PRESETS[arguments.features]
    for fold in step.FOLDS:
        with held_out(arguments, fold, must_exist=False):
            values = step.fit(arguments, without=fold)
        write_section(held_out_file(arguments, fold), name, values)
    preset.tuning[name] = write_section(preset.tuning_file, name, step.fit(arguments, without=None))
    print(f"Wrote `{name}` to {preset.tuning_file}", flush=True)


def main():
    options = parser(__doc__)
    options.add_argument("--features", dest="presets", nargs="+", choices=PRESETS, default=list(PRESETS))
    options.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    arguments = options.parse_args()
    if "search" in arguments.steps:
        write_siglip_mean(arguments)
    for features in arguments.presets:
        arguments.features = features
        for name in arguments.steps:
            run_step(arguments, name)


if __name__ == "__main__":
    main()
