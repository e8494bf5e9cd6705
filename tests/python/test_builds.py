"""Each way of building or installing gives a command that works alone, and gives the same bits."""

import shutil
from pathlib import Path

from command import BINARY, ROOT, organism
from support import call

OWN_CRATES = ["", "-base", "-kernel", "-connectome", "-core", "-harness", "-scenarios"]
OWN_CRATES += ["-runs", "-audits", "-plots"]
# These are built again in another checkout, because the stand-in for pkg-config has moved.
MOVED_CRATES = ["zstd-sys", "parquet"]


def works_alone(command):
    """From another folder, with no variable set and no checkout, it gives the same bits."""
    hide = 'mount -t tmpfs none "$0" && exec env -i "$@"'

    def alone(*words):
        private = ["unshare", "--map-root-user", "--mount", "sh", "-c", hide, ROOT]
        return call(*private, command.resolve(), *words, cwd="elsewhere")

    Path("elsewhere").mkdir()
    assert "MuJoCo 3.17.0" in alone("--version")
    alone("run", "--neurons", 2400, "--blocks", 15, "--out", "run")
    alone("verify", "run")
    alone("report", "run")
    assert Path("elsewhere/run/report.html").stat().st_size > 100_000
    organism("run", "--neurons", 2400, "--blocks", 15, "--out", "usual")
    assert Path("elsewhere/run/ledger.csv").read_bytes() == Path("usual/ledger.csv").read_bytes()
    shutil.copytree(ROOT / "tests/stored/format-1/runs/f32", "elsewhere/stored")
    alone("verify", "stored")


def test_cargo_install_from_a_path():
    call("cargo", "install", "--locked", "--path", ROOT, "--root", "installed")
    works_alone(Path("installed/bin/organism"))


def test_cargo_install_from_git_as_a_debug_build():
    call("git", "clone", "--quiet", ROOT, "checkout")
    # A copy of target/ saves building every dependency again.
    Path("target").mkdir()
    call("cp", "-a", "--reflink=auto", BINARY.parent, "target")
    debug = ["opt-level=0", "debug-assertions=true", "overflow-checks=true"]
    settings = [f"organism{name}.{setting}" for name in OWN_CRATES for setting in debug]
    settings += [f"{name}.opt-level=0" for name in MOVED_CRATES]
    call(
        *["cargo", "install", "--locked", "--git", Path("checkout").resolve().as_uri(), "organism"],
        *[f"--config=profile.release.package.{setting}" for setting in settings],
        *["--target-dir", Path("target").resolve(), "--root", "installed"],
    )
    for folder in ["checkout", "target"]:
        shutil.rmtree(folder)
    works_alone(Path("installed/bin/organism"))


def test_the_release_archive():
    call("tar", "-xf", call(ROOT / "scripts/package").strip())
    [command] = Path.cwd().glob("organism-*/bin/organism")
    assert "/bin/../lib/organism/libmujoco" in call("ldd", command, env={})
    works_alone(command)
