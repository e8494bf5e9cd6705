//! Worlds. Each is a body with its scene, sensors, step and judge, and has a line in [`KINDS`].

mod arena;
mod bodiless;
mod cartpole;
pub(crate) mod grade;
pub(crate) mod interface;
mod kind;
pub(crate) mod motion;
mod playback;
pub(crate) mod shape;
pub(crate) mod situation;

use organism_base::{Context, Result};

pub use self::grade::{Curve, Grade, GradeFigure, Score};
pub use self::interface::{Outcome, World};
pub use self::kind::{BodySettings, Kind, Parameter, Setup};
pub use self::motion::Place;
pub use self::playback::Playback;
pub use self::shape::{Form, Role, Shape};
pub use self::situation::{Parameters, Situation, Varying};
use crate::mujoco::files::ModelFiles;

/// The worlds that `body.model` can name. Any other name is the path of a body for the arena.
pub const KINDS: [&Kind; 3] = [&arena::KIND, &cartpole::KIND, &bodiless::KIND];

impl BodySettings {
    /// The world that it means.
    pub fn kind(&self) -> &'static Kind {
        KINDS.into_iter().find(|kind| kind.name == self.model).unwrap_or(&arena::KIND)
    }

    /// The path of the user's own model, if there is one.
    pub fn path(&self) -> Option<&str> {
        (self.kind().name != self.model).then_some(&self.model)
    }

    /// The files that the body is made from, which a run stores.
    pub fn files(&self) -> Result<ModelFiles> {
        let Some(path) = self.path() else {
            return Ok(self.kind().mjcf.map(ModelFiles::single).unwrap_or_default());
        };
        std::fs::metadata(path).with_context(|| {
            let names = KINDS.map(|kind| kind.name).join(", ");
            format!("cannot open the body {path} (give {names} or an MJCF file)")
        })?;
        ModelFiles::import(path.as_ref())
    }
}
