//! The connectome controller, from observations to motor commands, over any number type.
//!
//! It needs only `alloc`: no files, no threads, no MuJoCo. The spiking network in the middle is
//! the connectome's; the encoder before it and the decoder and gait after it are engineered.
#![no_std]

extern crate alloc;

mod blueprint;
mod brain;
mod decoder;
mod encoder;
mod gait;
mod tape;

pub use blueprint::{
    Blueprint, Conditions, Drive, Forced, Gait, Heading, Input, Joint, LEVELS, Leg, Readout,
};
pub use brain::Brain;
pub use tape::{Tape, TapeBlock};
