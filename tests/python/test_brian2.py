"""The kernel is the model of Shiu et al. as Brian2 computes it, on the real tables."""

import brian2
import pandas as pd
import pytest

from command import organism
from peers import brian_spikes


@pytest.fixture(scope="module")
def edges(tables, tmp_path_factory):
    path = tmp_path_factory.mktemp("edges") / "edges.parquet"
    organism("connectome", "export", "--connectome", tables, "--out", path)
    return pd.read_parquet(path)


@pytest.mark.parametrize(
    "selector",
    [
        "type=LC10a",
        "type=LC4|LPLC2",
        "sub_class=sugar/water",
        "type=ORN_DM1",
        "sub_class=wind_gravity",
    ],
)
def test_spikes_match(tables, edges, selector):
    def ours(arithmetic):
        options = ["--connectome", tables, "--rate", 100, "--arithmetic", arithmetic]
        reply = organism(
            "stimulate", *options, "--activate", f"{selector},side=left", "--out", "s.csv"
        )
        spikes, driven = pd.read_csv("s.csv"), [int(text) for text in reply["activated"]]
        forced = spikes.root_id.isin(driven)
        spikes["tick"] = (10 * spikes.t_ms).round().astype(int)
        return driven, spikes[forced].reset_index(drop=True), listed(spikes[~forced])

    def listed(spikes):
        return sorted(zip(spikes.tick, spikes.root_id, strict=True))

    brian2.prefs.codegen.target = "numpy"
    driven, forced, f64 = ours("f64")
    theirs = listed(brian_spikes(edges, forced, driven))
    assert len(theirs) > 1000
    assert f64 == theirs

    for arithmetic in ["f32", "fixed"]:
        _, same_forced, spikes = ours(arithmetic)
        print(selector, arithmetic, len(spikes), "against", len(theirs))
        assert same_forced.equals(forced)
        assert len(spikes) == pytest.approx(len(theirs), rel=0.02)
        if arithmetic == "f32":
            assert [s for s in spikes if s[0] < 500] == [s for s in theirs if s[0] < 500]
