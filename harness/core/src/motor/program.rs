//! What a motor program is.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use crate::error::BlueprintError;
use crate::table::Readout;

pub trait MotorProgram<N>: Send + Sync {
    /// What read-outs can ask of it, in the order in which `act` gets them.
    fn commands(&self) -> Vec<Command>;

    /// Starts a block, in which the body has been reset unless it `continues`.
    fn begin(&mut self, _continues: bool) {}

    /// Writes every actuator that it drives. It is called once for each motor step, while the
    /// commands change once for each step of the network. Of the observation it may read only the
    /// body's own joints: nothing may lead from the scene to the motors.
    fn act(&mut self, commands: &[N], observation: &[N], action: &mut [N]);

    /// What carries over between blocks. It always has the same length.
    fn save(&self) -> Vec<u8> {
        Vec::new()
    }

    /// The inverse of `save`.
    fn load(&mut self, _saved: &[u8]) {}

    fn copy(&self) -> Box<dyn MotorProgram<N>>;
}

impl<N> Clone for Box<dyn MotorProgram<N>> {
    fn clone(&self) -> Self {
        self.copy()
    }
}

/// Something that read-outs can ask of a motor program.
#[derive(Clone, Debug)]
pub struct Command {
    /// As a read-out's weight names it.
    pub name: String,
    /// What a paired read-out contributes to it.
    pub sides: Sides,
    /// Whether read-outs with priority mute what the others contribute.
    pub yields: bool,
}

impl Command {
    /// The place of the command with this name.
    pub fn find(commands: &[Self], name: &str) -> Result<usize, BlueprintError> {
        commands.iter().position(|command| command.name == name).ok_or_else(|| {
            let names = commands.iter().map(|command| command.name.as_str());
            let known = names.chain(Readout::SETTINGS).map(String::from).collect();
            BlueprintError::Unknown { kind: "command or setting", name: name.into(), known }
        })
    }
}

/// How a left and a right level become one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sides {
    /// Their mean.
    Mean,
    /// Their sum.
    Sum,
    /// Left minus right.
    Difference,
}

impl Sides {
    /// The weight of one of a read-out's channels.
    pub fn share(self, channel: usize, channels: usize) -> f64 {
        match self {
            Self::Mean => 1.0 / channels as f64,
            Self::Difference if channel == 1 => -1.0,
            Self::Sum | Self::Difference => 1.0,
        }
    }
}
