"""The programs that organism is checked and timed against."""

import time
from pathlib import Path

import brian2 as b2
import mujoco
import numpy as np
import pandas as pd
import scipy.sparse

from command import ROOT


def brian_spikes(
    edges: pd.DataFrame, forced: pd.DataFrame, driven: list[int], clamped: bool = True
) -> pd.DataFrame:
    """One second of the model of Shiu et al. in Brian2, with the `driven` neurons firing as
    `forced` says. Unless they are `clamped`, their inputs make them fire too. Gives all but the
    forced spikes, as `tick` and `root_id`."""
    ids = pd.Index(np.unique(np.concatenate([edges.pre_root_id, edges.post_root_id, driven])))
    sources = pd.Index(driven)
    neurons = b2.NeuronGroup(
        len(ids),
        """dv/dt = (-52*mV - v + g) / (20*ms) : volt (unless refractory)
           dg/dt = -g / (5*ms) : volt (unless refractory)""",
        threshold="v > -45*mV",
        reset="v = -52*mV; g = 0*mV",
        refractory=2.2 * b2.ms,
        method="exact",
    )
    neurons.v = -52 * b2.mV
    times = forced.t_ms.to_numpy() * b2.ms
    generator = b2.SpikeGeneratorGroup(len(sources), sources.get_indexer(forced.root_id), times)
    monitor = b2.SpikeMonitor(neurons)
    network = b2.Network(neurons, generator, monitor)

    if clamped:
        edges = edges[~edges.post_root_id.isin(sources)]
    is_driven = edges.pre_root_id.isin(sources)
    for group, index, rows in [
        (neurons, ids, edges[~is_driven] if clamped else edges),
        (generator, sources, edges[is_driven]),
    ]:
        synapses = b2.Synapses(group, neurons, "w : volt", on_pre="g += w", delay=1.8 * b2.ms)
        synapses.connect(
            i=index.get_indexer(rows.pre_root_id), j=ids.get_indexer(rows.post_root_id)
        )
        synapses.w = rows.weight_mv.to_numpy() * b2.mV
        network.add(synapses)

    network.run(1 * b2.second, namespace={})
    ticks = np.rint(np.asarray(monitor.t / b2.defaultclock.dt)).astype(int)
    return pd.DataFrame({"tick": ticks, "root_id": ids[np.asarray(monitor.i)]})


def brian_standalone(
    edges: pd.DataFrame, forced: pd.DataFrame, driven: list[int], threads: int, folder: Path
) -> tuple[float, int]:
    """The best of three runs of that second in C++ standalone mode, without compiling or loading;
    and its number of spikes."""
    b2.set_device("cpp_standalone", directory=str(folder), with_output=False)
    b2.device.reinit()
    b2.device.activate(directory=str(folder), with_output=False)
    b2.prefs.devices.cpp_standalone.openmp_threads = 0 if threads == 1 else threads
    spikes = len(brian_spikes(edges, forced, driven))
    seconds = [b2.device._last_run_time]
    for _ in range(2):
        b2.device.run(with_output=False)
        seconds.append(b2.device._last_run_time)
    return min(seconds), spikes


def python_loop_step_s(edges: pd.DataFrame, steps: int = 1000) -> float:
    """A control step of a plain Python loop: one f32 CSR product, and the same MuJoCo step."""
    neurons = int(edges.pre_root_id.max())
    places = (edges.post_root_id - 1, edges.pre_root_id - 1)
    weights = scipy.sparse.csr_matrix((edges.weight_mv, places), (neurons, neurons), np.float32)
    model = mujoco.MjModel.from_xml_path(str(ROOT / "harness/src/world/arena/quadruped.xml"))
    data = mujoco.MjData(model)
    activity = np.random.default_rng(1).random(neurons, np.float32)
    start = time.perf_counter()
    for _ in range(steps):
        drive = weights @ activity
        data.ctrl[:] = np.tanh(drive[:8]) - 15 * data.qpos[7:]
        mujoco.mj_step(model, data, 4)
    return (time.perf_counter() - start) / steps


def pandas_read_s(tables: Path) -> float:
    """Reading the four tables into a signed CSR matrix."""
    start = time.perf_counter()
    neurons, _, _, edges = (
        pd.read_csv(tables / f"{name}.csv.gz")
        for name in ["neurons", "classification", "consolidated_cell_types", "connections"]
    )
    ids = pd.Index(neurons.root_id)
    pre, post = ids.get_indexer(edges.pre_root_id), ids.get_indexer(edges.post_root_id)
    signs = np.where(neurons.nt_type.isin(["GABA", "GLUT"]), -1, 1)
    weights = (edges.syn_count.to_numpy() * signs[pre]).astype(np.float32)
    scipy.sparse.csr_matrix((weights, (pre, post)), (len(ids), len(ids)))
    return time.perf_counter() - start
