"""Calling the release build of `organism`."""

import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BINARY = ROOT / "target/release/organism"


def organism(*arguments: object, status: int = 0) -> Any:
    """The command's JSON reply. Any other exit status than `status` is an error."""
    words = [str(BINARY), "--json", *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode != status:
        raise RuntimeError(f"{words} ended with {done.returncode}:\n{done.stderr}{done.stdout}")
    return json.loads(done.stdout)


def compile_wasm(source: Path, module: Path) -> Path:
    flags = ["--target=wasm32-wasi", "-mexec-model=reactor", "-O2", "-ffp-contract=off"]
    subprocess.run(["clang", *flags, source, "-o", module], check=True)
    return module
