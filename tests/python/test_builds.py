"""Each way of building or installing gives a command that works alone, and gives the same bits."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from command import BINARY, ROOT, organism
from support import call

OWN_CRATES = ["", "-base", "-kernel", "-connectome", "-core", "-harness", "-scenarios"]
OWN_CRATES += ["-runs", "-audits", "-plots"]
# These are built again in another checkout, because the stand-in for pkg-config has moved.
MOVED_CRATES = ["zstd-sys", "parquet"]
PID_ARM = """<mujoco><extension><plugin plugin="mujoco.pid"/></extension>
<worldbody><body><joint name="j"/><geom size="0.1"/></body></worldbody>
<actuator><plugin joint="j" plugin="mujoco.pid"/></actuator></mujoco>"""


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
    Path("elsewhere/arm.xml").write_text(PID_ARM)
    alone("columns", "--body", "arm.xml")


def imports(binary):
    """The version of glibc that each symbol needs."""
    found = re.findall(r"(\w+)@GLIBC_([\d.]+)", call("nm", "-D", "--undefined-only", binary))
    return {name: tuple(map(int, version.split("."))) for name, version in found}


def exports(binary):
    return set(re.findall(r" [TWi] (\w+)", call("nm", "-D", "--defined-only", binary)))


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
    libraries = list(Path.cwd().glob("organism-*/lib/**/*.so*"))
    assert len(libraries) == 5
    assert max(max(imports(binary).values()) for binary in [command, *libraries]) <= (2, 28)

    # All the maths that MuJoCo and its plugins call is ours, or has only one right answer.
    [libm] = re.findall(r"libm\.so\.6 => (\S+)", call("ldd", libraries[0]))
    called = exports(libm) & {name for library in libraries for name in imports(library)}
    assert "sin" in called and called - exports(command) <= {"sqrt", "floor"}

    # zig brings another unwinder, by which an error must still leave MuJoCo's frames.
    body = (ROOT / "harness/src/world/arena/quadruped.xml").read_text()
    Path("cramped.xml").write_text(body.replace("<default>", "<size memory='14K'/><default>"))
    cramped = [command, "run", "--neurons=2400", "--body=cramped.xml"]
    done = subprocess.run(cramped, capture_output=True)
    assert done.returncode == 2 and b"MuJoCo cannot go on" in done.stderr
    works_alone(command)


@pytest.mark.parametrize("setting", ["PIP_USER=1", "PIP_REQUIRE_VIRTUALENV=true", "uv"])
def test_mujoco_is_fetched_however_python_is_set_up(setting):
    scripts = BINARY.parent.glob("build/organism-harness-*/build-script-mujoco")
    script = max(scripts, key=os.path.getmtime)
    uv = Path(sys.executable).with_name("uv")
    if setting == "uv":
        call(uv, "venv", "--python", sys.executable, "bare")
        Path("bare/bin/uv").symlink_to(uv)
        setting = f"PATH={Path('bare/bin').resolve()}"
    target = ["CARGO_CFG_TARGET_OS=linux", f"CARGO_CFG_TARGET_ARCH={os.uname().machine}"]
    outside_a_venv = f"PATH={Path(sys.base_prefix) / 'bin'}:{os.environ['PATH']}"
    printed = call("env", *target, f"XDG_DATA_HOME={Path.cwd()}", outside_a_venv, setting, script)
    assert "cargo::error" not in printed, printed
    assert len(list(Path("organism").glob("mujoco-*/**/*.so"))) == 5
