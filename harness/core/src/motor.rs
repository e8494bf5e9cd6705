//! Motor programs, which turn commands into actuator values. Each has a file here, and a line below.

mod direct;
pub mod gait;
pub mod program;

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use organism_kernel::Number;

use self::program::{Command, MotorProgram};
use crate::blueprint::Blueprint;
use crate::error::BlueprintError;

type Built<N> = Result<Box<dyn MotorProgram<N>>, BlueprintError>;
type Build<N> = fn(&Blueprint) -> Built<N>;

/// The program that a blueprint names, fitted to its body.
pub fn build<N: Number>(blueprint: &Blueprint) -> Built<N> {
    let programs: [(&str, Build<N>); _] = [
        ("gait", |own| Ok(Box::new(gait::Oscillator::new(&own.gait, &own.legs, &own.columns)?))),
        ("direct", |own| Ok(Box::new(direct::Direct::new(&own.columns)))),
    ];
    let name = &blueprint.motor.program;
    let (_, build) = programs.iter().find(|(own, _)| own == name).ok_or_else(|| {
        let known = programs.map(|(own, _)| String::from(own)).into();
        BlueprintError::Unknown { kind: "motor program", name: name.clone(), known }
    })?;
    build(blueprint)
}

/// The commands of a blueprint's motor program.
pub fn commands(blueprint: &Blueprint) -> Result<Vec<Command>, BlueprintError> {
    Ok(build::<f64>(blueprint)?.commands())
}
