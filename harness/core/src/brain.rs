//! Encoder, network, learning, decoder and gait, joined into one controller.

use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use organism_network::{
    DecodeError, Kernel, Number, Plasticity, Reinforcement, State, Stimulus, Stream, Wiring,
};

use crate::blueprint::{Blueprint, Conditions};
use crate::decoder::Decoder;
use crate::encoder::Encoder;
use crate::gait::Gait;

pub struct Brain<N: Number> {
    blueprint: Arc<Blueprint>,
    kernel: Kernel<N>,
    plasticity: Plasticity<N>,
    reinforcement: Reinforcement<N>,
    decoder: Decoder<N>,
    gait: Gait<N>,
    steps: u64,
    // The rest lasts one block.
    encoder: Encoder<N>,
    reinforcement_held: bool,
    /// For each motor, whose command it gets.
    routing: Vec<usize>,
    stimulus: Stimulus,
    observation: Vec<N>,
    commands: Vec<N>,
}

impl<N: Number> Brain<N> {
    /// A fresh organism. `wiring` must have been made with the blueprint's model and plastic cells.
    pub fn new(wiring: Arc<Wiring<N>>, blueprint: Arc<Blueprint>) -> Self {
        let decoder = Decoder::new(&blueprint, wiring.neurons());
        let kernel = Kernel::new(wiring);
        Self {
            plasticity: Plasticity::new(&kernel, &blueprint.learning),
            reinforcement: Reinforcement::new(&blueprint.learning),
            gait: Gait::new(&blueprint),
            steps: 0,
            encoder: Encoder::new(&blueprint, &Conditions::default()),
            reinforcement_held: false,
            routing: Vec::new(),
            stimulus: Stimulus::default(),
            observation: Vec::new(),
            commands: vec![N::ZERO; blueprint.actions as usize],
            blueprint,
            kernel,
            decoder,
        }
    }

    pub fn begin(&mut self, conditions: &Conditions) {
        self.encoder = Encoder::new(&self.blueprint, conditions);
        self.kernel.begin(self.encoder.driven(), &conditions.silenced);
        self.gait.begin();
        self.reinforcement_held = conditions.reinforcement_held;
        self.routing = (0..self.commands.len()).collect();
        let mut noise = Stream::new(conditions.seed, conditions.draw, "motors");
        while conditions.motors_shuffled && self.routing.len() > 1 && self.routing.is_sorted() {
            noise.shuffle(&mut self.routing);
        }
    }

    /// One control step. `reward` is the previous step's.
    ///
    /// The motors act on what the network made of the previous step's senses: a delay of 20 ms, as
    /// an animal has. Numbers are quantised once, here, and actions are exact as f64.
    pub fn step(&mut self, observation: &[f64], reward: f64, action: &mut [f64]) {
        self.observation.clear();
        self.observation.extend(observation.iter().map(|&value| N::of(value)));

        self.gait.step(self.decoder.command(), &self.observation, &mut self.commands);
        for (motor, &command) in action.iter_mut().zip(&self.routing) {
            *motor = self.commands[command].to_f64();
        }

        self.encoder.encode(&self.blueprint, &self.observation, &mut self.stimulus);
        self.kernel.step(&self.stimulus);
        self.decoder.listen(self.kernel.output());

        self.steps = self.steps.wrapping_add(1);
        let error = match self.reinforcement_held {
            true => self.reinforcement.hold(),
            false => self.reinforcement.update(N::of(reward)),
        };
        self.plasticity.update(&mut self.kernel, error, self.steps);
    }

    pub fn end(&mut self) {
        self.kernel.end();
        self.plasticity.forget(&mut self.kernel);
    }

    pub fn kernel(&self) -> &Kernel<N> {
        &self.kernel
    }

    /// What the encoder last made of the senses, lesions and heading memory included.
    pub fn senses(&self) -> &[N] {
        self.encoder.senses()
    }

    /// Left and right of each read-out in turn, as shares of its full rate.
    pub fn levels(&self) -> &[N] {
        &self.decoder.levels
    }

    pub fn gains(&self) -> &[N] {
        self.plasticity.gains()
    }

    /// Everything that carries over from one block to the next.
    pub fn save(&self) -> State {
        let mut state = State::default();
        self.kernel.save(&mut state);
        self.plasticity.save(&mut state);
        self.reinforcement.save(&mut state);
        state.put("decoder", &(&self.decoder.levels, self.gait.phase));
        state.put("steps", &self.steps);
        state
    }

    /// Takes up the sections that `state` has, and keeps the others as they are.
    pub fn load(&mut self, state: &State) -> Result<(), DecodeError> {
        self.kernel.load(state)?;
        self.plasticity.load(&mut self.kernel, state)?;
        self.reinforcement.load(state)?;
        let channels = self.decoder.levels.len();
        if let Some(saved) =
            state.get("decoder", |saved: &(Vec<N>, _)| saved.0.len() == channels)?
        {
            (self.decoder.levels, self.gait.phase) = saved;
        }
        self.steps = state.get("steps", |_| true)?.unwrap_or(self.steps);
        Ok(())
    }
}
