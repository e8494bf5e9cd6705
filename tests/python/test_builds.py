"""Each way of building or installing gives a command that works alone, and gives the same bits."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from command import BINARY, ROOT
from support import call

OWN_CRATES = [
    "organism",
    "organism-network",
    "organism-scenarios",
    "organism-core",
    "organism-harness",
    "organism-runs",
]


@contextmanager
def builds_elsewhere():
    """Cargo's options for a copy of target/, which saves building every dependency again."""
    target = Path("target").resolve()
    target.mkdir()
    call("cp", "-a", "--reflink=auto", BINARY.parent, target)
    yield ["--locked", "--target-dir", target]
    shutil.rmtree(target)


def works_alone(command):
    """From another folder and with no variable set, it makes the stored run again."""
    Path("elsewhere").mkdir()
    alone = {"cwd": "elsewhere", "env": {}}
    assert "MuJoCo 3.17.0" in call(command, "--version", **alone)
    call(command, "run", "--neurons", 2400, "--blocks", 15, "--out", "run", **alone)
    call(command, "verify", "run", **alone)
    call(command, "report", "run", **alone)
    assert Path("elsewhere/run/report.html").stat().st_size > 100_000
    assert (
        Path("elsewhere/run/ledger.csv").read_bytes()
        == (ROOT / "tests/stored/f32/ledger.csv").read_bytes()
    )
    assert str(ROOT) not in call("ldd", command, env={})


@pytest.mark.parametrize("way", ["path", "git"])
def test_cargo_install(way):
    call("git", "clone", "--quiet", ROOT, "checkout")
    checkout = Path("checkout").resolve()
    source = ["--path", checkout] if way == "path" else ["--git", checkout.as_uri(), "organism"]
    # One of the two is a debug build of this project's own code, with overflow checks.
    debug = ["opt-level=0", "debug-assertions=true", "overflow-checks=true"] if way == "git" else []
    settings = [
        f"--config=profile.release.package.{name}.{setting}"
        for name in OWN_CRATES
        for setting in debug
    ]
    with builds_elsewhere() as options:
        call("cargo", "install", *source, *options, *settings, "--root", "installed")
    shutil.rmtree(checkout)
    works_alone(Path("installed/bin/organism").resolve())


def test_the_release_archive():
    call("tar", "-xf", call(ROOT / "scripts/package").strip())
    [command] = Path.cwd().glob("organism-*/bin/organism")
    assert "/bin/../lib/organism/libmujoco" in call("ldd", command, env={})
    works_alone(command)
