"""How ingest grows with its corpus."""

from xopen import xopen

from benchmarks.bench import benchmark
from benchmarks.stages import measure


def _tenth(bench):
    """The first tenth of each Wikipedia file, compressed as they are."""
    paths = [bench.work / f"tenth-{path.name}" for path in bench.wikipedia]
    for whole, part in zip(bench.wikipedia, paths, strict=True):
        if not part.exists():
            with xopen(whole, "rb") as source, xopen(part, "wb", compresslevel=1) as file:
                lines = source.readlines()
                file.writelines(lines[: len(lines) // 10])
    return paths


@benchmark
def stages(bench):
    """each stage of ingest at 6.4M and 64M words, with 10 contexts a word"""
    small, large = (
        measure("ingest", *paths, "--store", bench.fresh("staged"), "--contexts", 10)
        for paths in (_tenth(bench), bench.wikipedia)
    )
    bench.fresh("staged")
    for name, stage in large.items():
        before = small[name]
        yield (
            f"{name}: {before['seconds']:.1f} s and {stage['seconds']:.1f} s, "
            f"{stage['seconds'] / before['seconds']:.1f} times; {before['memory'] / 1e9:.2f} GB and "
            f"{stage['memory'] / 1e9:.2f} GB; {stage['cpu'] / stage['seconds']:.1f} cores busy"
        )


@benchmark
def small_memory(bench):
    """the larger of those ingests with --memory 1GB"""
    options = ("--store", bench.fresh("staged"), "--contexts", 10, "--memory", "1GB")
    for name, stage in measure("ingest", *bench.wikipedia, *options).items():
        yield f"{name}: {stage['seconds']:.1f} s, {stage['memory'] / 1e9:.2f} GB"
    bench.fresh("staged")
