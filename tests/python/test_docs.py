"""Every `sh` block of the manual runs, and every link in it leads somewhere.

Blocks marked `shell` are those that need a network, a cluster, a build or many minutes.
"""

import os
import re
import sys
from pathlib import Path

import pytest

from command import BINARY, ROOT
from support import call

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_commands_run_in_order(page, tables):
    for link in re.findall(r"\]\((?!https:|#)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link

    # The download is already in this cache, so `--connectome flywire` needs no network.
    Path("cache").mkdir()
    Path("cache/flywire-783").symlink_to(tables)
    Path("examples").symlink_to(ROOT / "examples")
    path = f"{BINARY.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "ORGANISM_CACHE": str(Path("cache").resolve())}
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE))
    call("bash", "-eux", "-o", "pipefail", "-c", script, env=environment)
