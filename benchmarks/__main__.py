import argparse
import platform
from pathlib import Path

from benchmarks.bench import Bench, all_benchmarks
from parvec.jobs import cores

BENCHMARKS = all_benchmarks()

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("names", nargs="*", help=f"all by default: {', '.join(BENCHMARKS)}")
parser.add_argument("--data", type=Path, required=True, help="holds corpora/ and benchmarks/")
parser.add_argument("--work", type=Path, required=True, help="for stores; it needs 20 GB")
for peer in ("fastsubs", "lmplz", "wordnet", "swords"):
    parser.add_argument(f"--{peer}", type=Path, help="a comparison with it is skipped without it")
given = parser.parse_args()
for name in set(given.names) - set(BENCHMARKS):
    parser.error(f"there is no benchmark {name}")

given.work.mkdir(parents=True, exist_ok=True)
bench = Bench(given.data.resolve(), given.work.resolve(), vars(given))
print(f"{platform.platform()}, {cores()} cores, Python {platform.python_version()}")
for name in given.names or BENCHMARKS:
    print(f"\n{name}: {BENCHMARKS[name].__doc__}", flush=True)
    for line in bench.report(BENCHMARKS[name]):
        print(f"  {line}", flush=True)
