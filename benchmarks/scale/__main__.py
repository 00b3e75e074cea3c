from benchmarks import scale, sets
from benchmarks.scale.accuracy import accuracy
from benchmarks.scale.building import build, disk, duplicates, fill, upkeep
from benchmarks.scale.speed import http, speed

steps = {it.__name__: it for it in (fill, build, duplicates, disk, accuracy, speed, http, upkeep)}
options = sets.parser(scale.__doc__)
options.add_argument("size", type=int, help="images in all; each needs 38 KB of disk")
options.add_argument("step", choices=steps)
options.set_defaults(text=True)
arguments = options.parse_args()
figures = steps[arguments.step](arguments, arguments.collections / f"among-{arguments.size}")
sets.print_table([arguments.step, f"{arguments.size:,} images"], figures.items())
