//! The event-driven kernel fires when a plain tick-by-tick loop does, in every arithmetic.

use std::sync::Arc;

use organism_kernel::{
    Fixed, Graph, Kernel, Model, Number, State, Stimulus, Stream, TICKS_PER_STEP, Wiring, decode,
    encode,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SHIU: Model = Model {
    rest_mv: -52.0,
    threshold_mv: -45.0,
    membrane_ms: 20.0,
    synapse_ms: 5.0,
    refractory_ms: 2.2,
    delay_ms: 1.8,
    synapse_mv: 0.275,
};

/// `(tick, neuron)`, sorted.
type Spikes = Vec<(usize, u32)>;

#[derive(Clone, Debug)]
struct Case {
    graph: Graph,
    model: Model,
    driven: Vec<u32>,
    silenced: Vec<u32>,
    rate_hz: f64,
    seed: u64,
}

impl Case {
    fn stimulus(&self, step: usize) -> Stimulus {
        let mut stimulus = Stimulus::default();
        stimulus.add(&self.driven, self.rate_hz, Stream::new(self.seed, step as u64, "test"));
        stimulus
    }

    fn kernel<N: Number>(&self) -> Kernel<N> {
        Kernel::new(Arc::new(Wiring::new(&self.graph, &self.model, [&[0, 5], &[6, 7]]).unwrap()))
    }

    fn run<N: Number>(&self, kernel: &mut Kernel<N>, steps: std::ops::Range<usize>) -> Spikes {
        let mut spikes = Spikes::new();
        kernel.begin(self.driven.clone(), &self.silenced);
        for step in steps {
            kernel.step(&self.stimulus(step));
            spikes.extend(kernel.spikes().map(|(tick, cell)| (step * TICKS_PER_STEP + tick, cell)));
        }
        kernel.end();
        spikes.sort();
        spikes
    }

    /// The model as it is written down: every neuron, every tick.
    fn plain_loop(&self, steps: usize) -> Spikes {
        let Model { membrane_ms, synapse_ms, .. } = self.model;
        let [keep_v, keep_g] = [membrane_ms, synapse_ms].map(|constant| (-0.1 / constant).exp());
        let coupling = synapse_ms / (membrane_ms - synapse_ms) * (keep_v - keep_g);
        let [refractory, delay] =
            [self.model.refractory_ms, self.model.delay_ms].map(|ms| (ms * 10.0).round() as usize);
        let count = self.graph.neurons();
        let (mut v, mut g, mut free_at) = (vec![0.0; count], vec![0.0; count], vec![0; count]);
        let mut fired: Vec<Vec<u32>> = Vec::new();
        for step in 0..steps {
            let stimulus = self.stimulus(step);
            for within in 0..TICKS_PER_STEP {
                let (tick, mut now) = (fired.len(), stimulus.at(within).concat());
                for cell in (0..count).filter(|&cell| !self.driven.contains(&(cell as u32))) {
                    (v[cell], g[cell]) = (v[cell] * keep_v + g[cell] * coupling, g[cell] * keep_g);
                    if v[cell] > self.model.threshold_mv - self.model.rest_mv {
                        (v[cell], g[cell], free_at[cell]) = (0.0, 0.0, tick + refractory.max(1));
                        now.push(cell as u32);
                    }
                }
                fired.push(now);
                let arriving = tick.checked_sub(delay).into_iter().flat_map(|then| &fired[then]);
                for edge in arriving
                    .filter(|cell| !self.silenced.contains(cell))
                    .flat_map(|&cell| self.graph.row(cell as usize))
                {
                    let target = self.graph.targets[edge] as usize;
                    if tick >= free_at[target] {
                        g[target] += f64::from(self.graph.synapses[edge]) * self.model.synapse_mv;
                    }
                }
            }
        }
        let mut spikes: Spikes = fired
            .iter()
            .enumerate()
            .flat_map(|(tick, cells)| cells.iter().map(move |&cell| (tick, cell)))
            .collect();
        spikes.sort();
        spikes
    }
}

fn models() -> impl Strategy<Value = Model> {
    let other =
        (5..100u8, 16..200u8, 0..40u8, 0..40u8).prop_map(|(synapse, ratio, refractory, delay)| {
            Model {
                synapse_ms: f64::from(synapse) / 10.0,
                membrane_ms: f64::from(synapse) * f64::from(ratio) / 100.0,
                refractory_ms: f64::from(refractory) / 10.0,
                delay_ms: f64::from(delay) / 10.0,
                ..SHIU
            }
        });
    prop_oneof![Just(SHIU), other]
}

fn cases() -> impl Strategy<Value = Case> {
    let edges = prop::collection::vec((0..40u32, 0..40u32, -120..200i16), 50..400);
    (edges, models(), 1..6u32, prop::collection::vec(0..40u32, 0..4), 50.0..400.0, any::<u64>())
        .prop_map(|(edges, model, driven, silenced, rate_hz, seed)| {
            let edges: Vec<_> =
                edges.into_iter().map(|(pre, post, count)| (pre, post, f32::from(count))).collect();
            Case {
                graph: Graph::from_edges(40, &edges, |_| true),
                model,
                driven: (0..driven).collect(),
                silenced,
                rate_hz,
                seed,
            }
        })
}

fn saved<N: Number>(kernel: &Kernel<N>) -> State {
    let mut state = State::default();
    kernel.save(&mut state);
    state
}

fn resumes<N: Number>(case: &Case) {
    let (mut whole, mut second) = (case.kernel::<N>(), case.kernel::<N>());
    case.run(&mut whole, 0..3);
    second.load(&decode(&encode(&saved(&whole))).unwrap()).unwrap();
    let rest = case.run(&mut second, 3..6);
    assert!(case.run(&mut case.kernel::<N>(), 0..6).ends_with(&rest));
    assert_eq!(case.run(&mut whole, 3..6), rest);
    assert_eq!(saved(&whole), saved(&second));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn at_f64_every_spike_is_the_plain_loops(case in cases()) {
        prop_assert_eq!(case.run(&mut case.kernel::<f64>(), 0..6), case.plain_loop(6));
    }

    #[test]
    fn a_saved_state_with_spikes_in_flight_goes_on_the_same(case in cases()) {
        resumes::<f32>(&case);
        resumes::<Fixed>(&case);
    }

    #[test]
    fn fixed_point_saturates_where_it_would_wrap(a in extreme(), b in extreme()) {
        let held = |exact: i128| Fixed(exact.clamp(i32::MIN.into(), i32::MAX.into()) as i32);
        let [x, y] = [a, b].map(i128::from);
        prop_assert_eq!(Fixed(a) + Fixed(b), held(x + y));
        prop_assert_eq!(Fixed(a) - Fixed(b), held(x - y));
        prop_assert_eq!(Fixed(a) * Fixed(b), held((x * y + (1 << 15)) >> 16));
        prop_assert_eq!(-Fixed(a), held(-x));
        prop_assert_eq!(Fixed(a).decayed(Fixed(b)), held(x * y.clamp(0, 1 << 16) / (1 << 16)));
        prop_assert_eq!(Fixed::of(f64::from(a) * f64::from(b)), held((x * y) << 16));
        prop_assert_eq!(Fixed::of(f64::from(a) / 131072.0), held((x + x % 2) / 2));
    }

    /// A sum that wrapped would turn inhibition into excitation, or the reverse.
    #[test]
    fn with_every_neuron_driven_at_the_largest_weights_no_sign_flips(model in models(), seed: u64) {
        let edges: Vec<_> = (2..60).flat_map(|pre| [(pre, 0, 1e6), (pre, 1, -1e6), (pre, 61 - pre / 2, 1e6)]).collect();
        let model = Model { synapse_mv: 70.0, ..model };
        let case = Case { graph: Graph::from_edges(62, &edges, |_| true), model, driven: (2..62).collect(), silenced: Vec::new(), rate_hz: 2000.0, seed };
        let spikes = case.run(&mut case.kernel::<Fixed>(), 0..5);
        let count = |spikes: &Spikes, cell| spikes.iter().filter(|spike| spike.1 == cell).count();
        prop_assert_eq!(count(&spikes, 1), 0);
        prop_assert!(2 * count(&spikes, 0) >= count(&case.plain_loop(5), 0));
    }

    #[test]
    fn no_bytes_make_loading_panic(case in cases(), at: prop::sample::Index, byte: u8) {
        let mut kernel = case.kernel::<f32>();
        case.run(&mut kernel, 0..1);
        let mut bytes = encode(&saved(&kernel));
        let at = at.index(bytes.len());
        let changed = std::mem::replace(&mut bytes[at], byte) != byte;
        if let Ok(state) = decode::<State>(&bytes) {
            prop_assert_eq!(state.fingerprint() != saved(&kernel).fingerprint(), changed);
            if kernel.load(&state).is_ok() {
                case.run(&mut kernel, 1..2);
            }
        }
    }
}

fn extreme() -> impl Strategy<Value = i32> {
    prop_oneof![any::<i32>(), -70_000..70_000, Just(i32::MIN), Just(i32::MAX)]
}

#[test]
fn driven_neurons_fire_at_the_asked_rate_with_the_variance_of_a_poisson_process() {
    let cells: Vec<u32> = (0..2000).collect();
    for rate_hz in [0.5, 20.0, 100.0, 2000.0] {
        let (mut counts, mut by_tick) = (vec![0.0; cells.len()], [0.0f64; 2]);
        for step in 0..500 {
            let mut stimulus = Stimulus::default();
            stimulus.add(&cells, rate_hz, Stream::new(1, step, "rate"));
            for tick in 0..TICKS_PER_STEP {
                stimulus.at(tick)[0].iter().for_each(|&cell| counts[cell as usize] += 1.0);
                by_tick[2 * tick / TICKS_PER_STEP] += stimulus.at(tick).len() as f64;
            }
        }
        let (total, expected) = (counts.iter().sum::<f64>(), 10.0 * rate_hz);
        let variance =
            counts.iter().map(|count| (count - expected) * (count - expected)).sum::<f64>()
                / 2000.0;
        assert!((total - 2000.0 * expected).abs() < 4.0 * total.sqrt(), "{rate_hz} Hz: {total}");
        assert!((by_tick[0] - by_tick[1]).abs() < 4.0 * total.sqrt(), "{rate_hz} Hz: {by_tick:?}");
        assert!(
            (variance / (expected * (1.0 - rate_hz / 1e4)) - 1.0).abs() < 0.12,
            "{rate_hz} Hz: {variance}"
        );
    }
}
