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


def listed(spikes):
    return sorted(zip(spikes.tick, spikes.root_id, strict=True))


def stimulated(tables, *options):
    """The driven neurons, and every spike at f64."""
    network = ["--connectome", tables, "--arithmetic", "f64"]
    reply = organism("stimulate", *network, *options, "--out", "s.csv")
    spikes = pd.read_csv("s.csv")
    spikes["tick"] = (10 * spikes.t_ms).round().astype(int)
    return [int(text) for text in reply["activated"]], spikes


# AOTU025 is driven by LC10a, so exciting it and clamping it differ.
GROUPS = ["--activate", "type=LC10a,side=left", "--rate", 100]
GROUPS += ["--activate", "type=AOTU025,side=left", "--rate", 15]
PULSES = ["--from", 0.1013, "--for", 0.8, "--pulse-hz", 7, "--pulse-ms", 90.5]


@pytest.mark.parametrize("timing", [[], PULSES], ids=["throughout", "pulses"])
def test_excitation_adds_its_spikes_to_those_that_brian2_finds(tables, edges, timing):
    brian2.prefs.codegen.target = "numpy"
    # With every cell silenced, only the trains themselves are left.
    driven, forced = stimulated(tables, *GROUPS, *timing, "--silence", "port=none|input|readout")
    _, clamped = stimulated(tables, *GROUPS, *timing, "--mode", "clamp")
    _, excited = stimulated(tables, *GROUPS, *timing)
    own = listed(brian_spikes(edges, forced, driven, clamped=False))
    # A cell fires once in a tick in which both would have it fire, and Brian2 would count two.
    assert not set(own) & set(listed(forced))
    assert sum(cell in driven for _, cell in own) > 20
    assert listed(excited) == sorted(own + listed(forced))
    assert listed(excited) != listed(clamped)


@pytest.mark.parametrize("scale", [0, 0.5])
def test_a_cut_connection_is_one_that_brian2_lacks(tables, edges, scale):
    def ids(selector):
        found = organism("connectome", "info", "--connectome", tables, "--select", selector)
        return [int(cell["root_id"]) for cell in found["selected"]]

    brian2.prefs.codegen.target = "numpy"
    cut = ["--silence", "type=LC10a -> type=AOTU025", "--scale", scale]
    driven, spikes = stimulated(tables, *GROUPS[:4], "--mode", "clamp", *cut)
    between = edges.pre_root_id.isin(ids("type=LC10a")) & edges.post_root_id.isin(
        ids("type=AOTU025")
    )
    assert between.sum() > 10
    weakened = edges.assign(weight_mv=edges.weight_mv.mask(between, edges.weight_mv * scale))
    is_forced = spikes.root_id.isin(driven)
    assert listed(spikes[~is_forced]) == listed(brian_spikes(weakened, spikes[is_forced], driven))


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
        options += ["--mode", "clamp"]
        reply = organism(
            "stimulate", *options, "--activate", f"{selector},side=left", "--out", "s.csv"
        )
        spikes, driven = pd.read_csv("s.csv"), [int(text) for text in reply["activated"]]
        forced = spikes.root_id.isin(driven)
        spikes["tick"] = (10 * spikes.t_ms).round().astype(int)
        return driven, spikes[forced].reset_index(drop=True), listed(spikes[~forced])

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
