//! Watching a block as it goes. An onlooker changes no bit of it.

use organism_base::Result;

use crate::controller::interface::Controller;
use crate::world::interface::World;

/// `()` is one that looks at nothing, and a pair is both of its members.
pub trait Onlooker {
    /// The controller has chosen `action`, and the world has yet to apply it.
    fn before_action(
        &mut self,
        _motor_step: u32,
        _: &dyn World,
        _: &dyn Controller,
        _action: &[f64],
    ) {
    }

    /// The step is done, and has earned `reward`.
    fn after_step(&mut self, _reward: f64, _: &dyn World, _: &dyn Controller) -> Result<()> {
        Ok(())
    }
}

impl Onlooker for () {}

impl Onlooker for (&mut dyn Onlooker, &mut dyn Onlooker) {
    fn before_action(
        &mut self,
        motor_step: u32,
        world: &dyn World,
        controller: &dyn Controller,
        action: &[f64],
    ) {
        self.0.before_action(motor_step, world, controller, action);
        self.1.before_action(motor_step, world, controller, action);
    }

    fn after_step(
        &mut self,
        reward: f64,
        world: &dyn World,
        controller: &dyn Controller,
    ) -> Result<()> {
        self.0.after_step(reward, world, controller)?;
        self.1.after_step(reward, world, controller)
    }
}
