"""Controllers compiled to WebAssembly by clang, one in Node, and bodies that others wrote."""

import shutil
from importlib.resources import files
from pathlib import Path

import pytest

from command import BINARY, ROOT, compile_wasm, organism
from support import call, read_csv

CONTROLLERS = ROOT / "examples/controllers"
SWING_UP = ROOT / "examples/swing-up.toml"
EXPORT = '__attribute__((export_name("control")))'
CONTROL = f"{EXPORT} double f(double a, double b, double c, double d, int t)"


def test_the_swing_up_gives_its_published_fingerprints_and_node_differs_in_last_bits():
    module = compile_wasm(CONTROLLERS / "swing_up.c", Path("swing_up.wasm"))
    grades = organism("run", SWING_UP, "--controller", module, "--out", "wasm")["grades"]
    assert list(read_csv("wasm/ledger.csv").trajectory_sha256[:2]) == [
        "e28dbdb6a07695854ce632d17bcc6aac8354012e1376a5bd1931f2549a6c588e",
        "da4e1845a2bcdba0d5c8903a3eb656abf841d81a6678afa7b5f730a0411121f1",
    ]
    assert [grade["upright_from_s"] for grade in grades] == [2.41, 2.16, 2.41, 1.05]
    module.unlink()
    assert organism("verify", "wasm")["scope"] == "whole loop"

    organism("run", SWING_UP, "--controller", f"node '{CONTROLLERS}/swing_up.js'", "--out", "node")
    diff = organism("diff", "wasm", "node", status=1)
    assert (diff["action_steps"], diff["motion"]) == ([91, 176], None)


def test_a_module_with_several_actions_trots_the_quadruped():
    module = compile_wasm(CONTROLLERS / "trot.c", Path("trot.wasm"))
    organism("run", "--controller", module, "--blocks", 1, "--out", "run")
    organism("resume", "run", "--blocks", 2)
    assert list(read_csv("run/ledger.csv").success) == [1, 1]
    assert (
        "refused 4 observations"
        in organism("run", "--controller", module, "--body", "cartpole", status=2)["error"]
    )


def test_a_module_runs_under_a_clusters_limit_on_address_space():
    module = compile_wasm(CONTROLLERS / "swing_up.c", Path("swing_up.wasm"))
    capped = ["sh", "-c", 'ulimit -v 4000000 && exec "$@"', "sh", BINARY]
    call(*capped, "run", SWING_UP, "--controller", module, "--out", "run")
    call(*capped, "verify", "run")


@pytest.mark.parametrize(
    ("source", "phrase"),
    [
        (
            f'#include <stdio.h>\n{CONTROL} {{ return puts("hello"); }}',
            "wasi_snapshot_preview1.fd_write",
        ),
        (
            f"volatile int on = 1; {CONTROL} {{ while (t == 3 && on); return 0; }}",
            "step 3: the module ran out of fuel",
        ),
        (f"{CONTROL} {{ return __builtin_wasm_memory_grow(0, 1000); }}", "256 MiB"),
        (f"{CONTROL} {{ if (t == 5) __builtin_trap(); return 0; }}", "step 5: the module stopped"),
        (f"{CONTROL} {{ return a / b; }}", "step 0: the controller answered NaN"),
        (f"{EXPORT} int f(int a) {{ return a; }}", "must take 4 f64"),
    ],
)
def test_a_bad_module_is_named(source, phrase):
    Path("bad.c").write_text(source)
    module = compile_wasm(Path("bad.c"), Path("bad.wasm"))
    assert (
        phrase in organism("run", "--body", "cartpole", "--controller", module, status=2)["error"]
    )


@pytest.mark.parametrize("name", ["ant", "half_cheetah", "humanoid", "inverted_pendulum"])
def test_gymnasiums_models_run_and_replay(name):
    model = shutil.copy(str(files("gymnasium") / f"envs/mujoco/assets/{name}.xml"), ".")
    answer = " ".join("0.1" for _ in organism("columns", "--body", model)["action"])
    controller = f"while read line; do echo {answer}; done"
    run = organism(
        "run", "--body", model, "--controller", controller, "--blocks", 6, "--out", "run"
    )
    Path(model).unlink()
    assert run["displacement_m"][1] > 0
    organism("verify", "run")
    organism("report", "run")
