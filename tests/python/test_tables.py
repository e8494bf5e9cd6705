"""Tables that pandas writes can be read, and those that organism writes come back intact."""

import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from command import BINARY, organism
from support import SMALL, call, read_csv

ZENODO = {"pre_root_id": "pre_pt_root_id", "post_root_id": "post_pt_root_id"}
SHIU = {
    "pre_root_id": "Presynaptic_ID",
    "post_root_id": "Postsynaptic_ID",
    "syn_count": "Connectivity",
}


def network_hash(source):
    return organism("connectome", "info", "--connectome", source, "--neurons", "all")[
        "network_sha256"
    ]


def test_parquet_and_feather_edge_lists_give_the_same_network(tables):
    edges, neurons = (
        pd.read_csv(tables / "connections.csv.gz"),
        pd.read_csv(tables / "neurons.csv.gz", index_col=0),
    )
    for name in ["neurons", "classification", "consolidated_cell_types"]:
        shutil.copy(tables / f"{name}.csv.gz", ".")
    likeliest = neurons.filter(like="_avg").idxmax(axis=1).str.removesuffix("_avg").str.upper()
    inhibits = neurons.nt_type.fillna(likeliest).isin(["GABA", "GLUT"])
    signed = edges.assign(Excitatory=np.where(inhibits[edges.pre_root_id], -1, 1))

    edges.rename(columns=ZENODO).assign(neuropil="AL").to_feather(
        "proofread_connections_783.feather"
    )
    assert network_hash(".") == network_hash(tables)
    signed.rename(columns=SHIU).to_parquet("Connectivity_783.parquet", compression="brotli")
    assert network_hash("Connectivity_783.parquet") == network_hash(tables)
    edges.astype("string").to_parquet("as_text.parquet", compression="zstd")
    assert network_hash("as_text.parquet") == network_hash(tables)

    edges.astype(float).to_parquet("floats.parquet")
    assert (
        "ruined"
        in organism("connectome", "info", "--connectome", "floats.parquet", status=2)["error"]
    )


@pytest.mark.parametrize("ending", ["feather", "parquet"])
def test_categories_and_empty_columns_give_the_same_network(ending):
    ids, empty = [1, 2, 3], [None] * 3
    frames = {
        "edges": {"pre": ids, "post": [2, 3, 1], "weight": 7, "nt_type": empty, "sign": np.nan},
        "neurons": {"root_id": ids, "nt_type": ["ACH", "GABA", None], "gaba_avg": empty},
        "classification": {"root_id": ids, "super_class": "central", "class": empty}
        | {"side": ["left", None, "right"], "cell_type": list("abc"), "sub_class": empty},
    }
    for folder in ["text", "plain", "categories"]:
        Path(folder).mkdir()
    for name, columns in frames.items():
        frame = pd.DataFrame(columns)
        frame.to_csv(f"text/{name}.csv")
        getattr(frame, f"to_{ending}")(f"plain/{name}.{ending}")
        getattr(frame.astype("category"), f"to_{ending}")(f"categories/{name}.{ending}")
    assert network_hash("plain") == network_hash("categories") == network_hash("text")


@pytest.mark.parametrize("name", ["edges.parquet", "edges.feather"])
def test_a_damaged_binary_table_is_never_a_panic(name):
    edges = pd.DataFrame({"pre": range(1, 50), "post": range(2, 51), "weight": 5.5})
    (edges.to_parquet if name.endswith("parquet") else edges.to_feather)(name)
    sound, noise = Path(name).read_bytes(), np.random.default_rng(1)
    for at in noise.integers(len(sound), size=150):
        Path(name).write_bytes(sound[:at] + bytes([noise.integers(256)]) + sound[at + 1 :])
        done = subprocess.run(
            [BINARY, "connectome", "info", "--connectome", name], capture_output=True
        )
        assert done.returncode == 0 or (done.returncode == 2 and name.encode() in done.stderr), (
            at,
            done.stderr,
        )


def test_a_table_past_the_limit_is_refused_under_a_memory_cap():
    rows = pa.table({name: np.ones(10_000_001, np.int8) for name in ["pre", "post", "weight"]})
    with pq.ParquetWriter("edges.parquet", rows.schema) as writer:
        for _ in range(10):
            writer.write_table(rows)
    call("sh", "-c", "(echo pre,post,weight; yes 1,2,3 | head -c 300M) | gzip -1 > edges.csv.gz")

    def capped():
        resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))

    for name, phrase in [
        ("edges.parquet", "more than 100000000 rows"),
        ("edges.csv.gz", "not enough memory"),
    ]:
        done = subprocess.run(
            [BINARY, "connectome", "info", "--connectome", name],
            capture_output=True,
            preexec_fn=capped,
        )
        assert done.returncode == 2 and phrase in done.stderr.decode(), done.stderr


def test_exports_come_back_with_their_ids_intact(tables):
    organism("run", "--connectome", tables, "--blocks", 4, "--out", "run")
    organism("export", "run", "--blocks", "3-4", "--format", "csv,parquet", "--out", ".")
    for name in ["traces", "spikes"]:
        pd.testing.assert_frame_equal(
            read_csv(f"{name}.csv"), pd.read_parquet(f"{name}.parquet"), check_exact=True
        )
    spikes, types = (
        pd.read_parquet("spikes.parquet"),
        pd.read_csv(tables / "consolidated_cell_types.csv.gz"),
    )
    typed = spikes[spikes.type != ""].merge(types, how="left")
    assert (
        spikes.root_id.dtype == np.int64
        and len(typed) > 10_000
        and (typed.type == typed.primary_type).all()
    )
    rewards = read_csv("traces.csv").groupby("block").reward.mean()
    assert list(rewards) == pytest.approx(list(read_csv("run/ledger.csv").reward[2:]), abs=1e-12)


def test_animations_need_no_display():
    organism("run", *SMALL, "--blocks", 2, "--out", "run")
    organism("export", "run", "--blocks", 2, "--format", "gif,mp4", "--width", 400, "--out", ".")
    with Image.open("block-2.gif") as gif:
        first = gif.convert("RGB").tobytes()
        gif.seek(60)
        assert (gif.n_frames, gif.width) == (125, 400) and gif.convert("RGB").tobytes() != first
    probe = ["-count_frames", "-show_entries", "stream=nb_read_frames", "-of", "csv=p=0"]
    assert call("ffprobe", "-v", "error", *probe, "block-2.mp4").strip() == "125"
