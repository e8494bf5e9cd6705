"""The same bits on other processors, in other builds, and in another build of MuJoCo."""

import json
import os
import shutil
from pathlib import Path

import pytest

from command import BINARY, ROOT, organism
from support import SMALL, call, read_csv

HOSTS = Path(__file__).parent / "hosts"
CORE = ["--locked", "--package", "organism-core"]


@pytest.fixture(scope="module")
def players():
    """Commands that play a tape, built by the toolchain in ORGANISM_CROSS."""
    if "ORGANISM_CROSS" not in os.environ:
        pytest.skip("ORGANISM_CROSS does not name a Rust toolchain with other targets")
    tools, built = Path(os.environ["ORGANISM_CROSS"]) / "bin", ROOT / "target/cross"
    environment = os.environ | {
        "PATH": f"{tools}:{os.environ['PATH']}",
        "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER": "aarch64-linux-gnu-gcc",
        "CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_LINKER": "wasm-ld",
    }
    arm, wasm = "aarch64-unknown-linux-gnu", "wasm32-unknown-unknown"
    build = [tools / "cargo", "build", "--release", *CORE, "--example", "play"]
    call(
        *build, "--target", arm, "--target", wasm, "--target-dir", built, cwd=ROOT, env=environment
    )
    return [
        ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", built / arm / "release/examples/play"],
        ["node", HOSTS / "play.js", built / wasm / "release/examples/play.wasm"],
    ]


@pytest.mark.parametrize("arithmetic", ["f32", "fixed"])
def test_the_controller_gives_the_ledgers_fingerprints_on_aarch64_and_wasm32(players, arithmetic):
    network = ["--connectome", os.environ.get("ORGANISM_TABLES", "surrogate")]
    organism(
        "run",
        *network,
        "--arithmetic",
        arithmetic,
        "--blocks",
        9,
        "--checkpoint-every",
        3,
        "--out",
        "run",
    )
    organism("export", "run", "--blocks", "4-9", "--format", "tape", "--out", ".")
    rows = read_csv("run/ledger.csv")[3:]
    expected = "".join(rows.action_sha256 + " " + rows.state_sha256 + "\n")
    for player in players:
        assert call(*player, input=Path("controller.tape").read_bytes()) == expected


def test_the_core_needs_neither_the_standard_library_nor_mujoco():
    tree = call("cargo", "tree", *CORE, "--edges", "features,normal,no-proc-macro", cwd=ROOT)
    assert "organism-kernel" in tree
    assert 'feature "std"' not in tree and "mujoco" not in tree


def test_mujocos_webassembly_build_gives_the_same_trajectories():
    organism("run", *SMALL, "--blocks", 4, "--out", "run")
    organism("export", "run", "--blocks", "1-4", "--out", ".")
    traces, model = read_csv("traces.csv"), Path("run/inputs/body/model.xml").read_text()
    columns = organism("columns")
    for row in read_csv("run/ledger.csv").itertuples():
        block = traces[traces.block == row.block]
        start = block[columns["state"][:15]].iloc[0].tolist()
        actions = block[[f"action_{name}" for name in columns["action"]]].to_numpy().tolist()
        job = json.dumps({"model": model, "start": start, "actions": actions})
        assert (
            call("node", HOSTS / "physics.js", input=job.encode()).strip() == row.trajectory_sha256
        )


@pytest.mark.parametrize("arithmetic", ["f32", "fixed"])
def test_a_processor_without_avx2_or_fma_replays_a_run(arithmetic):
    shutil.copytree(ROOT / "tests/stored/format-1/runs" / arithmetic, "run")
    assert "identical" in call(
        "qemu-x86_64", "-cpu", "SandyBridge", BINARY, "verify", "run", "--blocks", "1-9"
    )


def test_a_processor_without_avx_is_named():
    with pytest.raises(AssertionError, match="AVX"):
        call("qemu-x86_64", "-cpu", "Nehalem", BINARY, "run", *SMALL)
