//! Inputs, network, learning, read-outs and motor program, joined into one controller.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use organism_kernel::{
    DecodeError, Kernel, Number, Plasticity, Reinforcement, State, Stimulus, Stream,
    TICKS_PER_STEP, Wiring,
};

use crate::blueprint::Blueprint;
use crate::conditions::Conditions;
use crate::decoder::Decoder;
use crate::director::Director;
use crate::encoder::Encoder;
use crate::error::BlueprintError;
use crate::motor;
use crate::motor::program::MotorProgram;

/// The changing half of the connectome controller. Copies share the wiring.
#[derive(Clone)]
pub struct Brain<N: Number> {
    encoder: Encoder<N>,
    kernel: Kernel<N>,
    plasticity: Plasticity<N>,
    reinforcement: Reinforcement<N>,
    decoder: Decoder<N>,
    motor: Box<dyn MotorProgram<N>>,
    /// Of the network, in the organism's life.
    steps: u64,
    neurons: usize,
    actions_per_step: u64,
    // The rest lasts one block.
    actions: u64,
    director: Director<N>,
    /// For each actuator, whose output it gets while the motors are shuffled.
    routing: Vec<usize>,
    stimulus: Stimulus,
    observation: Vec<N>,
    commands: Vec<N>,
    outputs: Vec<N>,
}

impl<N: Number> Brain<N> {
    /// A fresh organism. `wiring` must have been made with the blueprint's model and plastic cells.
    pub fn new(wiring: Arc<Wiring<N>>, blueprint: &Blueprint) -> Result<Self, BlueprintError> {
        let motor = motor::build(blueprint)?;
        let commands = motor.commands();
        let readouts = (blueprint.channels.iter())
            .map(|(name, channels)| (&blueprint.table.readouts[name], &channels[..]));
        let decoder = Decoder::new(readouts, &commands, wiring.neurons())?;
        let (neurons, kernel) = (wiring.neurons(), Kernel::new(wiring));
        Ok(Self {
            encoder: Encoder::new(blueprint)?,
            plasticity: Plasticity::new(&kernel, &blueprint.learning),
            reinforcement: Reinforcement::new(&blueprint.learning),
            kernel,
            decoder,
            motor,
            steps: 0,
            actions_per_step: blueprint.columns.actions_per_brain_step().into(),
            actions: 0,
            neurons,
            director: Director::new(&Conditions::default(), Arc::default(), neurons),
            routing: Vec::new(),
            stimulus: Stimulus::default(),
            observation: Vec::new(),
            commands: vec![N::ZERO; commands.len()],
            outputs: vec![N::ZERO; blueprint.columns.action.len()],
        })
    }

    pub fn begin(&mut self, conditions: &Conditions) {
        self.encoder.begin(conditions);
        self.director = Director::new(conditions, Arc::clone(&self.encoder.driven), self.neurons);
        self.motor.begin(conditions.continues);
        self.actions = 0;

        self.routing = (0..self.outputs.len()).collect();
        let mut noise = Stream::new(conditions.seed, conditions.draw, "motors");
        while self.routing.len() > 1 && self.routing.is_sorted() {
            noise.shuffle(&mut self.routing);
        }
    }

    /// One motor step. `reward` is the previous step's.
    ///
    /// The motors act on what the network made of its previous step's signals: a delay of 20 ms, as
    /// an animal has. Numbers are quantised once, here, and actions are exact as f64.
    pub fn act(&mut self, observation: &[f64], reward: f64, action: &mut [f64]) {
        self.observation.clear();
        self.observation.extend(observation.iter().map(|&value| N::of(value)));
        if self.actions.is_multiple_of(self.actions_per_step) {
            self.decoder.command(&mut self.commands);
            self.step_network(N::of(reward));
        }
        let tick = self.actions * TICKS_PER_STEP as u64 / self.actions_per_step;
        let shuffled = self.director.scaled_at(tick).any(|(target, _)| target.motors);
        self.actions += 1;
        self.motor.act(&self.commands, &self.observation, &mut self.outputs);
        for (own, (actuator, &other)) in action.iter_mut().zip(&self.routing).enumerate() {
            *actuator = self.outputs[if shuffled { other } else { own }].to_f64();
        }
    }

    fn step_network(&mut self, reward: N) {
        let Self { director, encoder, kernel, stimulus, .. } = self;
        let held = director.scaled_at(director.tick()).any(|(target, _)| target.reinforcement);
        let bypassed = director.scaled_at(director.tick()).any(|(target, _)| target.network);
        encoder.sense(&self.observation, director);
        let mut finished = false;
        while !finished {
            director.prepare(kernel, stimulus, TICKS_PER_STEP);
            encoder.encode(director, stimulus);
            finished = director.run(kernel, stimulus);
            self.decoder.hear(kernel.output());
            self.plasticity.remember(kernel);
        }
        let direct = bypassed.then(|| encoder.direct_levels(self.decoder.levels.len()));
        self.decoder.finish_step(direct);

        self.steps = self.steps.wrapping_add(1);
        let error =
            if held { self.reinforcement.hold() } else { self.reinforcement.update(reward) };
        self.plasticity.update(&mut self.kernel, error, self.steps);
    }

    pub fn end(&mut self) {
        self.kernel.end();
        self.plasticity.forget(&mut self.kernel);
    }

    /// Whether the network has had a step since the block began.
    pub fn has_stepped(&self) -> bool {
        self.actions > 0
    }

    pub fn kernel(&self) -> &Kernel<N> {
        &self.kernel
    }

    /// The values of all signals as the inputs last got them, after lesions.
    pub fn signals(&self) -> &[N] {
        self.encoder.values()
    }

    /// The channels of each read-out in turn, as shares of their full rates.
    pub fn levels(&self) -> &[N] {
        &self.decoder.levels
    }

    /// What the motor program was last asked for.
    pub fn commands(&self) -> &[N] {
        &self.commands
    }

    /// The reward prediction error that the last step learnt from.
    pub fn prediction_error(&self) -> N {
        self.reinforcement.signal()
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
        state.put_with_tail("decoder", &self.decoder.levels, &self.motor.save());
        state.put("steps", &self.steps);
        state
    }

    /// Takes up the sections that `state` has, and keeps the others as they are.
    pub fn load(&mut self, state: &State) -> Result<(), DecodeError> {
        self.kernel.load(state)?;
        self.plasticity.load(&mut self.kernel, state)?;
        self.reinforcement.load(state)?;
        let fits = |levels: &Vec<N>| levels.len() == self.decoder.levels.len();
        if let Some((levels, motor)) =
            state.get_with_tail("decoder", self.motor.save().len(), fits)?
        {
            self.decoder.levels = levels;
            self.motor.load(motor);
        }
        self.steps = state.get("steps", |_| true)?.unwrap_or(self.steps);
        Ok(())
    }
}
