//! No body at all: nothing to sense, move or earn. The brain runs on its activations alone.

use organism_base::Result;
use organism_core::Columns;
use organism_kernel::STEP_S;

use super::interface::{Outcome, World};
use super::kind::Kind;
use crate::plan::Plan;

pub const KIND: Kind = Kind {
    name: "none",
    defaults: r#"
        wiring.inputs = {}
        wiring.readouts = {}
        organs.vision = {}
        cycle = ["rest"]
        run.cycles = 1
        motor.program = "direct"
        situations.rest = {}
    "#,
    parameters: &[],
    has_scenes: false,
    tests: |_| false,
    mjcf: None,
    step_s: STEP_S,
    build: |setup| {
        let columns =
            Columns { step_s: STEP_S, motor_steps: setup.motor_steps, ..Columns::default() };
        Ok(Box::new(Bodiless(columns)))
    },
};

#[derive(Clone)]
struct Bodiless(Columns);

impl World for Bodiless {
    fn columns(&self) -> &Columns {
        &self.0
    }

    fn reset(&mut self, _: &Plan, _: Option<&[f64]>) -> Result<()> {
        Ok(())
    }

    fn state(&self) -> &[f64] {
        &[]
    }

    fn observation(&self) -> &[f64] {
        &[]
    }

    fn apply(&mut self, _: &[f64]) -> Result<()> {
        Ok(())
    }

    fn finish_step(&mut self) -> Result<f64> {
        Ok(0.0)
    }

    fn outcome(&self) -> Outcome {
        Outcome::default()
    }

    fn copy(&self) -> Box<dyn World> {
        Box::new(self.clone())
    }
}
