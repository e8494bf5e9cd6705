"""Times organism beside its peers, and prints the ratios. `bench/run` sets it up and calls it."""

import argparse
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pandas as pd

import peers
from command import ROOT, compile_wasm, organism

STEPS_PER_BLOCK = 250
Row = tuple[str, str, str, str]


@dataclass
class Bench:
    tables: Path
    scratch: Path

    def __post_init__(self) -> None:
        self.numbers = count()

    def new(self, ending: str = "") -> Path:
        return self.scratch / f"{next(self.numbers)}{ending}"

    def edges(self, *network: object) -> pd.DataFrame:
        path = self.new(".parquet")
        organism("connectome", "export", *network, "--out", path)
        return pd.read_parquet(path)

    def step_s(self, *options: object) -> float:
        """Of the default cycle, with its hashes and checkpoints, and without start-up."""
        runs = [organism("run", "--cycles", 8, "--out", self.new(), *options) for _ in range(3)]
        return float(min(run["wall_s"] / (run["blocks"] * STEPS_PER_BLOCK) for run in runs))


def seconds(*arguments: object) -> float:
    start = time.perf_counter()
    organism(*arguments)
    return time.perf_counter() - start


def ratio(work: str, ours_s: float, peer_s: float, unit: str = "ms") -> Row:
    scale = {"s": 1, "ms": 1e3, "us": 1e6}[unit]
    times = [
        f"{scale * value:.{0 if scale * value >= 100 else 2}f} {unit}" for value in (ours_s, peer_s)
    ]
    return (work, times[0], times[1], f"{peer_s / ours_s:.2f}x")


def loop(bench: Bench) -> Iterator[Row]:
    surrogate = bench.edges()
    peer = min(peers.python_loop_step_s(surrogate) for _ in range(3))
    real = bench.step_s("--connectome", bench.tables)
    yield ratio("whole loop, real tables | SciPy and MuJoCo", real, peer, "us")
    yield ratio("whole loop, surrogate | the same", bench.step_s(), peer, "us")
    fixed = bench.step_s("--connectome", bench.tables, "--arithmetic", "fixed")
    yield ratio("whole loop, f32 | fixed", real, fixed, "us")


def brain(bench: Bench) -> Iterator[Row]:
    real = ["--connectome", str(bench.tables)]
    no_rule = [*real, "--set", "connectome.inhibitory=[]"]
    chosen = bench.new(".txt")
    everyone = sorted(set(bench.edges(*real).pre_root_id))
    chosen.write_text("\n".join(map(str, random.Random(1).sample(everyone, 5000))))
    for name, network, selector in [
        ("LC10a", real, "type=LC10a,side=left"),
        ("sugar, all neurons", [*real, "--neurons", "all"], "sub_class=sugar/water,side=left"),
        ("ORN_DM1, no ALLN rule", no_rule, "type=ORN_DM1,side=left"),
        ("5,000 random, no ALLN rule", no_rule, f"id=@{chosen}"),
    ]:
        path = bench.new(".csv")
        stimulate = ["stimulate", *network, "--activate", selector, "--rate", "100", "--out", path]
        stimulate += ["--mode", "clamp"]
        fixed = min(organism(*stimulate, "--arithmetic", "fixed")["simulate_s"] for _ in range(7))
        replies = [organism(*stimulate) for _ in range(7)]
        ours = min(reply["simulate_s"] for reply in replies)
        spikes, driven = pd.read_csv(path), [int(text) for text in replies[0]["activated"]]
        forced, edges = spikes[spikes.root_id.isin(driven)], bench.edges(*network)
        runs = [peers.brian_standalone(edges, forced, driven, n, bench.new()) for n in (1, 2)]
        peer, peer_spikes = min(runs)
        if abs(len(spikes) - len(forced) - peer_spikes) > 0.03 * peer_spikes:
            raise RuntimeError(f"{name}: the two simulators did not do the same work")
        yield ratio(f"brain, {name} | Brian2", ours, peer)
        yield ratio("    f32 | fixed", ours, fixed)


def reading(bench: Bench) -> Iterator[Row]:
    def cold() -> float:
        os.environ["ORGANISM_CACHE"] = str(bench.new())
        return seconds("connectome", "info", "--connectome", bench.tables, "--neurons", "all")

    peer = min(peers.pandas_read_s(bench.tables) for _ in range(3))
    yield ratio("cold read of all tables | pandas and SciPy", min(cold() for _ in range(3)), peer)


def checking(bench: Bench) -> Iterator[Row]:
    run, blocks = bench.new(), 1440
    options = [
        "--connectome",
        str(bench.tables),
        "--checkpoint-every",
        "120",
        "--blocks",
        str(blocks),
    ]
    run_s = seconds("run", *options, "--threads", 1, "--out", run)
    yield ratio(
        "verify, 2 threads | its run, 1 thread", seconds("verify", run, "--threads", 2), run_s, "s"
    )
    audit_s = [seconds("audit", run, "--name", n, "--threads", n) for n in (1, 2)]
    yield ratio("audit, 2 threads | 1 thread", audit_s[1], audit_s[0], "s")
    cells = organism("audit", run, "--name", 1)["cells"]
    yield ratio("audit, 1 thread | a run of as many steps", audit_s[0], run_s * cells / blocks, "s")


def sweeping(bench: Bench) -> Iterator[Row]:
    real, cycles, animals = ["--connectome", str(bench.tables)], 4, 4
    # Values so near the default that the blocks are as costly as a plain run's.
    grid = ["--vary", "model.synapse_mv=[0.273,0.274,0.275,0.276]", "--measure", "speed_m_s"]
    grid += ["--cycles", str(cycles), "--animals", str(animals)]
    sweep_s = [seconds("sweep", *real, *grid, "--threads", n, "--out", bench.new()) for n in (1, 2)]
    plain = organism("run", *real, "--cycles", 4 * cycles * animals, "--out", bench.new())
    yield ratio("sweep, 1 thread | its blocks in a plain run", sweep_s[0], plain["wall_s"], "s")
    yield ratio("sweep, 2 threads | 1 thread", sweep_s[1], sweep_s[0], "s")


def outside(bench: Bench) -> Iterator[Row]:
    source, program, steps = ROOT / "bench/echo.c", bench.new(), 100_000
    subprocess.run(["cc", "-O2", source, "-o", program], check=True)

    def step_s(controller: Path) -> float:
        options = ["--body", "cartpole", "--controller", controller, "--blocks", steps // 2000]
        runs = [organism("run", *options, "--out", bench.new()) for _ in range(3)]
        return float(min(run["wall_s"] for run in runs) / steps)

    bare = min(float(subprocess.check_output([program, str(steps)])) for _ in range(3)) / steps
    yield ratio("cart-pole step with a process | bare round trip", step_s(program), bare, "us")
    module_s = step_s(compile_wasm(source, bench.new(".wasm")))
    yield ("cart-pole step with a WebAssembly module", f"{1e6 * module_s:.2f} us", "", "")


GROUPS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    group.__name__: group for group in [loop, brain, reading, checking, sweeping, outside]
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="a folder of FlyWire Codex tables")
    parser.add_argument("--only", choices=GROUPS, action="append", help="a group of rows")
    arguments = parser.parse_args()
    line = "{:<52}{:>11}{:>11}{:>14}"
    print(line.format("first | second", "first", "second", "second/first"))
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.tables, Path(scratch))
        os.environ["ORGANISM_CACHE"] = str(bench.new())
        for name in arguments.only or GROUPS:
            for row in GROUPS[name](bench):
                print(line.format(*row), flush=True)


if __name__ == "__main__":
    main()
