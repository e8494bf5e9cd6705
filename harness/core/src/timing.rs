//! When in a block an intervention is on, to the tick.

use serde::{Deserialize, Serialize};

/// A period is kept in this many parts of a tick, so that a long train does not drift.
pub const PARTS_OF_TICK: u64 = 1 << 20;

/// A window of a block, in ticks of 0.1 ms from its start. The default is all of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Timing {
    pub from: u64,
    /// The first tick after the window.
    pub until: Option<u64>,
    pub pulses: Option<Pulses>,
}

/// A train that starts with its window. Each pulse starts at the nearest tick.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pulses {
    /// In `PARTS_OF_TICK`.
    pub period: u64,
    /// In ticks.
    pub length: u64,
}

impl Timing {
    /// Whether it changes only between steps of the network.
    pub fn is_in_whole_steps(&self) -> bool {
        let step = organism_kernel::TICKS_PER_STEP as u64;
        let pulses = self.pulses.is_none_or(|Pulses { period, length }| {
            period.is_multiple_of(step * PARTS_OF_TICK) && length.is_multiple_of(step)
        });
        pulses
            && self.from.is_multiple_of(step)
            && self.until.is_none_or(|until| until.is_multiple_of(step))
    }

    /// Whether it is on in this tick, and the next tick at which that may change.
    pub fn at(&self, tick: u64) -> (bool, u64) {
        let until = self.until.unwrap_or(u64::MAX);
        if tick < self.from {
            return (false, self.from);
        } else if tick >= until {
            return (false, u64::MAX);
        }
        let Some(Pulses { period, length }) = self.pulses else { return (true, until) };
        let (period, half) = (period.max(PARTS_OF_TICK), PARTS_OF_TICK / 2);
        let onset = |pulse: u64| self.from + (pulse * period + half) / PARTS_OF_TICK;
        let pulse = ((tick - self.from) * PARTS_OF_TICK + half - 1) / period;
        let end = onset(pulse).saturating_add(length);
        if tick < end { (true, end.min(until)) } else { (false, onset(pulse + 1)) }
    }
}

#[cfg(test)]
mod tests {
    use organism_kernel::Stream;

    use super::*;

    #[test]
    fn a_train_is_on_in_just_the_ticks_of_its_pulses_and_foretells_each_change() {
        let mut random = Stream::new(1, 1, "timing");
        for _ in 0..300 {
            let period_ticks = 10.0 + 400.0 * random.unit();
            let (from, length) =
                (random.below(300) as u64, 1 + random.below(period_ticks as usize - 1) as u64);
            let period = (period_ticks * PARTS_OF_TICK as f64) as u64;
            let timing = Timing {
                from,
                until: Some(from + random.below(1500) as u64),
                pulses: Some(Pulses { period, length }),
            };
            let expected = |tick: u64| {
                let mut onsets = (0..200).map(|pulse| {
                    from + (f64::from(pulse) * period as f64 / PARTS_OF_TICK as f64 + 0.5) as u64
                });
                Some(tick) < timing.until
                    && onsets.any(|onset| (onset..onset + length).contains(&tick))
            };
            let mut tick = 0;
            while tick < 2000 {
                let (on, change) = timing.at(tick);
                assert!(change > tick);
                assert!(
                    (tick..change.min(2000)).all(|own| expected(own) == on),
                    "{timing:?} at {tick}"
                );
                tick = change;
            }
        }
    }
}
