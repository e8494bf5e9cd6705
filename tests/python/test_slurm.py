"""Audits and checks on a real Slurm give what they give on one machine."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest

from command import ROOT, organism
from support import SMALL, call

RUN = Path("Ada's run, 100%a done")


@pytest.fixture(scope="module", autouse=True)
def cluster():
    if os.geteuid() != 0:
        pytest.skip("starting Slurm needs root")
    folder = tempfile.mkdtemp()
    os.environ["SLURM_CONF"] = f"{folder}/slurm.conf"
    try:
        call(ROOT / "scripts/slurm-node", "start", folder)
        yield
    finally:
        call(ROOT / "scripts/slurm-node", "stop", folder)
        del os.environ["SLURM_CONF"]
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(autouse=True)
def run(in_an_empty_folder):
    organism("run", *SMALL, "--set", "steps_per_block=60", "--checkpoint-every", 10, "--out", RUN)


def merge_log(jobs):
    deadline = time.monotonic() + 120
    while call("squeue", "--noheader"):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    [log] = Path(jobs["logs"]).glob(f"*-{jobs['merge_job']}-merge.log")
    return log.read_text()


def test_a_failed_shard_is_named_and_once_run_again_the_table_is_the_local_one():
    audit = ["audit", RUN, "--seeds", 2, "--name"]
    organism(*audit, "local")
    jobs = organism(
        *audit, "cluster", "--slurm", "--shards", 3, "--", "--hold", "--comment=it's mine"
    )
    assert call("squeue", "--noheader", "--format=%k").splitlines() == ["it's mine"] * 2
    call("scancel", f"{jobs['array_job']}_2")
    call("scontrol", "release", f"{jobs['array_job']}_[1,3],{jobs['merge_job']}")
    assert "unfinished: 2/3." in merge_log(jobs)
    assert not (RUN / "audits/cluster/effects.csv").exists()

    assert "effects.csv" in merge_log(organism(*audit, "cluster", "--slurm", "--shards", 3))
    for table in ["effects.csv", "cells.csv"]:
        assert (RUN / "audits/cluster" / table).read_bytes() == (
            RUN / "audits/local" / table
        ).read_bytes()


def test_a_sweep_gives_the_local_tables():
    sweep = ["sweep", RUN, "--blocks", 2, "--vary", "model.delay_ms=[1,2]", "--animals", 2, "--out"]
    organism(*sweep, "local")
    assert "summary.csv" in merge_log(organism(*sweep, "cluster", "--slurm", "--shards", 3))
    for table in ["trials.csv", "summary.csv"]:
        assert Path("cluster", table).read_bytes() == Path("local", table).read_bytes()


def test_verify():
    head = organism("status", RUN)["head"]
    assert "identical: all blocks" in merge_log(
        organism("verify", RUN, "--expect", head, "--slurm", "--shards", 2, "--", "-a1-2%1")
    )
    assert organism("status", RUN)["verification"]["standing"] == "verified"
    assert (
        "partition"
        in organism("verify", RUN, "--slurm", "--", "--partition=none", status=2)["error"]
    )
