"""Checks of organism against other people's programs. `.ci/run` installs them."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def tables():
    if "ORGANISM_TABLES" not in os.environ:
        pytest.skip("ORGANISM_TABLES does not name a folder of FlyWire tables")
    return Path(os.environ["ORGANISM_TABLES"]).resolve()


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
