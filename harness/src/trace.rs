//! A block, step by step. Row `n` of everything is from just before step `n` moves the body.

use ndarray::{ArrayView1, ArrayView2, ShapeBuilder};
use organism_base::Result;
use organism_core::Columns;

use crate::controller::interface::{Activity, Controller};
use crate::onlooker::Onlooker;
use crate::world::interface::World;
use crate::world::motion::Place;
use crate::world::shape::Shape;

/// How much a trace keeps.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// States, observations, actions and rewards.
    Numbers,
    /// Also the brain's activity and the shapes to draw.
    Everything,
    /// Everything, of one step in about this many.
    OneIn(u32),
}

impl Detail {
    /// Everything of a block of this length, at few enough steps to draw.
    pub fn overview(steps: u32) -> Self {
        Self::OneIn(steps.div_ceil(2000))
    }
}

/// What happened in a block.
pub struct Trace {
    detail: Detail,
    /// The names of its numbers.
    pub columns: Columns,
    /// How many steps lie between rows.
    pub every: usize,
    /// The step of the first row.
    pub first_step: usize,
    /// How many steps it has watched.
    pub steps: usize,
    /// In a world with a body: where that is at each row, and after the row's step.
    pub places: Vec<[Place; 2]>,
    states: Vec<f64>,
    /// Step by step, the observation of each motor step and then the reward that followed.
    pub all_observations: Vec<f64>,
    /// The action of each motor step.
    pub all_actions: Vec<f64>,
    /// For the step that follows each row.
    pub rewards: Vec<f64>,
    /// For each row.
    pub shapes: Vec<Vec<Shape>>,
    /// For each step of the network. Empty unless the controller is the connectome.
    pub activity: Vec<Activity>,
}

impl Trace {
    /// With no step yet.
    pub fn new(columns: &Columns, detail: Detail) -> Self {
        Self {
            detail,
            columns: columns.clone(),
            every: match detail {
                Detail::OneIn(every @ 2..) => {
                    every.next_multiple_of(columns.steps_per_brain_step()) as usize
                }
                _ => 1,
            },
            first_step: 0,
            steps: 0,
            places: Vec::new(),
            states: Vec::new(),
            all_observations: Vec::new(),
            all_actions: Vec::new(),
            rewards: Vec::new(),
            shapes: Vec::new(),
            activity: Vec::new(),
        }
    }

    /// The time of a row, from the start of the block.
    pub fn time_s(&self, row: usize) -> f64 {
        (self.first_step + row * self.every) as f64 / (1.0 / self.columns.step_s)
    }

    /// A row for each step.
    pub fn states(&self) -> ArrayView2<'_, f64> {
        let width = self.columns.state.len();
        self.rows(&self.states, width, width)
    }

    /// A row for each step, from its first motor step.
    pub fn observations(&self) -> ArrayView2<'_, f64> {
        let width = self.columns.observation.len();
        self.rows(&self.all_observations, width, width * self.columns.motor_steps as usize + 1)
    }

    /// A row for each step, from its first motor step.
    pub fn actions(&self) -> ArrayView2<'_, f64> {
        let width = self.columns.action.len();
        self.rows(&self.all_actions, width, width * self.columns.motor_steps as usize)
    }

    fn rows<'a>(&self, numbers: &'a [f64], width: usize, stride: usize) -> ArrayView2<'a, f64> {
        let shape = (self.rewards.len(), width);
        let rows = match shape.0 * shape.1 {
            0 => ArrayView2::from_shape(shape, &[]),
            _ => ArrayView2::from_shape(shape.strides((stride, 1)), numbers),
        };
        rows.expect("every finished step has added its numbers")
    }

    /// One quantity at every step. `kind` is `state`, `observation`, `action` or `reward`.
    pub fn column(&self, kind: &str, name: &str) -> Option<ArrayView1<'_, f64>> {
        let (names, values) = match kind {
            "state" => (&self.columns.state, self.states()),
            "observation" => (&self.columns.observation, self.observations()),
            "action" => (&self.columns.action, self.actions()),
            _ => return Some(ArrayView1::from(&self.rewards)),
        };
        Some(values.index_axis_move(ndarray::Axis(1), names.iter().position(|own| own == name)?))
    }

    /// A number of the brain's at every row. A world that steps faster than the brain repeats it.
    pub fn of_brain(&self, number: impl Fn(&Activity) -> f64) -> Vec<f64> {
        let repeats = (self.columns.steps_per_brain_step() as usize).div_ceil(self.every);
        let numbers =
            self.activity.iter().flat_map(|step| std::iter::repeat_n(number(step), repeats));
        numbers.take(self.rewards.len()).collect()
    }
}

impl Onlooker for Trace {
    fn before_action(
        &mut self,
        motor_step: u32,
        world: &dyn World,
        controller: &dyn Controller,
        action: &[f64],
    ) {
        if !self.steps.is_multiple_of(self.every) {
            return;
        }
        self.all_observations.extend(world.observation());
        self.all_actions.extend(action);
        if motor_step > 0 {
            return;
        }
        self.states.extend(world.state());
        self.places.extend(world.place().map(|place| [place; 2]));
        if self.detail != Detail::Numbers {
            self.shapes.push(world.shapes());
            if self.steps.is_multiple_of(self.columns.steps_per_brain_step() as usize) {
                self.activity.extend(controller.activity());
            }
        }
    }

    fn after_step(&mut self, reward: f64, world: &dyn World, _: &dyn Controller) -> Result<()> {
        if self.steps.is_multiple_of(self.every) {
            self.all_observations.push(reward);
            self.rewards.push(reward);
            if let (Some([_, after]), Some(place)) = (self.places.last_mut(), world.place()) {
                *after = place;
            }
        }
        self.steps += 1;
        Ok(())
    }
}

/// A trace that is handed on piece by piece, so that a long block takes no more memory than a
/// short one.
pub struct Pieces<F> {
    piece: Trace,
    block_steps: usize,
    take: F,
}

/// A whole number of the network's steps, in any world.
const PIECE_STEPS: usize = 1000;

impl<F: FnMut(&Trace) -> Result<()>> Pieces<F> {
    /// For a block of this many steps.
    pub fn new(columns: &Columns, detail: Detail, steps: u32, take: F) -> Self {
        Self { piece: Trace::new(columns, detail), block_steps: steps as usize, take }
    }
}

impl<F: FnMut(&Trace) -> Result<()>> Onlooker for Pieces<F> {
    fn before_action(
        &mut self,
        motor_step: u32,
        world: &dyn World,
        controller: &dyn Controller,
        action: &[f64],
    ) {
        self.piece.before_action(motor_step, world, controller, action);
    }

    fn after_step(
        &mut self,
        reward: f64,
        world: &dyn World,
        controller: &dyn Controller,
    ) -> Result<()> {
        self.piece.after_step(reward, world, controller)?;
        let steps = self.piece.steps;
        if steps.is_multiple_of(PIECE_STEPS) || steps == self.block_steps {
            (self.take)(&self.piece)?;
            self.piece = Trace {
                first_step: steps,
                steps,
                ..Trace::new(&self.piece.columns, self.piece.detail)
            };
        }
        Ok(())
    }
}
