//! No motor program to speak of: each actuator is a command of its own name, in its own units.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use organism_kernel::Number;

use super::program::{Command, MotorProgram, Sides};
use crate::columns::Columns;

#[derive(Clone)]
pub struct Direct {
    actuators: Vec<String>,
}

impl Direct {
    pub fn new(columns: &Columns) -> Self {
        Self { actuators: columns.action.clone() }
    }
}

impl<N: Number> MotorProgram<N> for Direct {
    fn commands(&self) -> Vec<Command> {
        let command =
            |name: &String| Command { name: name.clone(), sides: Sides::Mean, yields: true };
        self.actuators.iter().map(command).collect()
    }

    fn act(&mut self, commands: &[N], _: &[N], action: &mut [N]) {
        action.copy_from_slice(commands);
    }

    fn copy(&self) -> Box<dyn MotorProgram<N>> {
        Box::new(self.clone())
    }
}
