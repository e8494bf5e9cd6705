"""The protocol of Shiu et al. (2024): sugar neurons at several rates, with and without one cell.

    python3 examples/sugar.py --connectome flywire --out results/sugar

It drives `organism --json`, and needs pandas, pyarrow and matplotlib. It writes each experiment's
spikes as Parquet, a table of firing rates, and a dose-response figure. Shiu et al. kept every
connection, and Codex's edge list has only pairs with 5 synapses or more. See the manual's
connectomes.md for how to follow them.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

# FlyWire's sub-class sugar/water is a wider set, with the water-sensing neurons in it.
SUGAR = f"id=@{Path(__file__).parent / 'cells/sugar.txt'}"
RATES_HZ = [25, 50, 100, 150, 200]
TRIALS = 30


def organism(*arguments: object) -> Any:
    done = subprocess.run(
        ["organism", "--json", *map(str, arguments)], stdout=subprocess.PIPE, check=False
    )
    if done.returncode != 0:
        sys.exit(done.returncode)
    return json.loads(done.stdout)


def firing_rates(spikes: Path) -> pd.DataFrame:
    """Each neuron's mean rate over the trials of one second, and its standard deviation."""
    counts = pd.read_parquet(spikes).groupby(["flywire_id", "trial"]).size()
    by_trial = counts.unstack(fill_value=0).reindex(columns=range(TRIALS), fill_value=0)
    return pd.DataFrame({"rate_hz": by_trial.mean(axis=1), "sd_hz": by_trial.std(axis=1)})


def draw(rates: pd.DataFrame, cell: dict[str, str], silenced: str, path: Path) -> None:
    figure = Figure(figsize=(5.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for cut, label, colour in [
        (False, "intact", "#0072b2"),
        (True, f"{silenced} silenced", "#d55e00"),
    ]:
        own = rates[(rates.flywire_id == int(cell["root_id"])) & (rates.silenced == cut)]
        curve = own.set_index("sugar_hz")[["rate_hz", "sd_hz"]].reindex(RATES_HZ, fill_value=0)
        axes.errorbar(RATES_HZ, curve.rate_hz, curve.sd_hz, marker="o", label=label, color=colour)
    axes.set_title(f"{cell['type']}, {cell['side']}: mean and SD of {TRIALS} trials", fontsize=11)
    axes.set(xlabel="sugar neurons' rate (Hz)", ylabel="firing rate (Hz)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=150)


def main() -> None:
    parser = argparse.ArgumentParser(description="Sugar neurons at several rates.")
    parser.add_argument("--connectome", default="flywire")
    parser.add_argument("--activate", default=SUGAR, help="the cells to drive")
    parser.add_argument("--set", action="append", default=[], help="as for organism")
    parser.add_argument("--silence", default="type=CB0872,side=left", help="the cell to silence")
    parser.add_argument("--watch", default="type=DNge042,side=left", help="the cell to plot")
    parser.add_argument("--out", type=Path, default=Path("results/sugar"))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)

    network = ["--connectome", options.connectome, "--neurons", "all"]
    network += [f"--set={setting}" for setting in options.set]
    watched = organism("connectome", "info", *network, "--select", options.watch)["selected"][0]
    tables = []
    for rate_hz in RATES_HZ:
        for cut in [False, True]:
            spikes = options.out / f"sugar_{rate_hz}Hz{'_silenced' * cut}.parquet"
            protocol = ["--activate", options.activate, "--rate", rate_hz, "--trials", TRIALS]
            silence = ["--silence", options.silence] if cut else []
            organism("stimulate", *network, *protocol, *silence, "--mode", "clamp", "--out", spikes)
            tables.append(firing_rates(spikes).assign(sugar_hz=rate_hz, silenced=cut))

    rates = pd.concat(tables).reset_index()
    rates.to_csv(options.out / "rates.csv", index=False)
    draw(rates, watched, options.silence, options.out / "dose-response.png")
    own = rates[rates.flywire_id == int(watched["root_id"])]
    print(own.pivot(index="sugar_hz", columns="silenced", values="rate_hz").fillna(0).round(1))


if __name__ == "__main__":
    main()
