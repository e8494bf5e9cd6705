//! The heading memory: a sensor inside the controller, which knows only the gyro and the turn cue.

use alloc::vec::Vec;

use organism_kernel::{Number, STEP_S, step_decay};

use crate::error::BlueprintError;
use crate::signals::{HEADING, Signals, TURN_CUE, YAW_RATE};
use crate::table::WiringTable;

#[derive(Clone)]
pub struct HeadingMemory<N> {
    /// Places among the signals' values.
    yaw_rate: usize,
    cue: usize,
    released_by: Vec<u32>,
    output: usize,
    following: N,
    lead_s: N,
    per_rad: N,
    /// How far the body has turned from the remembered heading, the cue apart.
    turned_rad: N,
}

impl<N: Number> HeadingMemory<N> {
    /// `None` in a world that lacks what it needs.
    pub fn new(table: &WiringTable, signals: &Signals) -> Result<Option<Self>, BlueprintError> {
        let place = |name| signals.find(name).map(|places| places[0] as usize);
        let (Ok(yaw_rate), Ok(cue)) = (place(YAW_RATE), place(TURN_CUE)) else { return Ok(None) };
        Ok(Some(Self {
            yaw_rate,
            cue,
            released_by: signals.find_all(&table.heading_released_by)?,
            output: place(HEADING)?,
            following: step_decay(1, table.heading_follow_s),
            lead_s: N::of(table.heading_lead_s),
            per_rad: N::of(1.0 / table.heading_full_deg.to_radians()),
            turned_rad: N::ZERO,
        }))
    }

    /// Each block measures headings from where the body then faces.
    pub fn begin(&mut self) {
        self.turned_rad = N::ZERO;
    }

    /// Writes how far to the left, and to the right, the remembered heading lies.
    pub fn sense(&mut self, values: &mut [N]) {
        let (cue, yaw_rate) = (values[self.cue], values[self.yaw_rate]);
        self.turned_rad = self.turned_rad + yaw_rate * N::of(STEP_S);
        let mut error = cue - self.turned_rad;
        if self.released_by.iter().any(|&place| values[place as usize] != N::ZERO) {
            (self.turned_rad, error) = (self.turned_rad.towards(cue, self.following), N::ZERO);
        }
        let error = (error - yaw_rate * self.lead_s) * self.per_rad;
        values[self.output] = error.within(N::ZERO, N::ONE);
        values[self.output + 1] = (-error).within(N::ZERO, N::ONE);
    }
}
