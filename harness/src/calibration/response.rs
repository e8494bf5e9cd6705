//! What one input does to its own read-out, and the rates that make that proportional.

use organism_core::{Channel, LEVELS};

use super::probes::{Answer, SHARES};

/// A pathway that moves its read-out by less than this is dead.
pub const DEAD_HZ: f64 = 5.0;

pub struct Response {
    /// Whether a paired read-out answers a paired input on the other side.
    pub crossed: bool,
    /// For each number of the signal.
    pub curves: Vec<Curve>,
}

pub struct Curve {
    /// Which of the input's groups of cells this number drives.
    pub group: usize,
    /// The channel that is to follow this number.
    pub channel: usize,
    /// At each of `SHARES`; it never falls.
    hz: [f64; SHARES.len()],
}

impl Response {
    /// `differential` says that only the difference between the channels commands anything, and
    /// `sided` that the input drives a left and a right group of cells.
    pub fn of(
        answers: &[[Answer; SHARES.len()]],
        channels: &[Channel],
        differential: bool,
        sided: bool,
    ) -> Self {
        let total = |group: usize, channel: usize| -> f64 {
            answers[group].iter().map(|answer| answer.of_channel(&channels[channel])).sum()
        };
        let paired = sided && channels.len() == 2;
        let crossed = paired && total(0, 1) + total(1, 0) > total(0, 0) + total(1, 1);
        let curve = |number: usize| {
            let group = if crossed { other_side(number) } else { number };
            let channel = match paired {
                true => number,
                false => usize::from(channels.len() == 2 && total(group, 1) > total(group, 0)),
            };
            let opposite = channels.get(other_side(channel)).filter(|_| differential);
            let mut most = 0.0;
            let hz = answers[group].each_ref().map(|answer| {
                let against = opposite.map_or(0.0, |opposite| answer.of_channel(opposite));
                most = f64::max(most, answer.of_channel(&channels[channel]) - against);
                most
            });
            Curve { group, channel, hz }
        };
        Self { crossed, curves: (0..answers.len()).map(curve).collect() }
    }
}

impl Curve {
    pub fn peak_hz(&self) -> f64 {
        self.hz[SHARES.len() - 1]
    }

    pub fn is_dead(&self) -> bool {
        self.peak_hz() < DEAD_HZ
    }

    /// The first probe that gives the peak.
    pub fn strongest_probe(&self) -> usize {
        self.hz.iter().take_while(|&&hz| hz < self.peak_hz()).count()
    }

    /// The shares of the input's highest rate that bring the channel to evenly spaced levels, up to
    /// the level `reach`. A dead pathway gets no correction.
    pub fn shares(&self, full_hz: f64, reach: f64) -> [f64; LEVELS] {
        even_levels().map(|level| match self.is_dead() {
            true => level,
            false => self.share_for((level.min(reach) * full_hz).min(self.peak_hz())),
        })
    }

    /// The share of the highest rate at which the response reaches `hz`, or begins if that is 0.
    fn share_for(&self, hz: f64) -> f64 {
        let (mut lower_share, mut lower_hz) = (0.0, 0.0);
        for (share, response) in SHARES.into_iter().zip(self.hz) {
            if response >= hz && response > 0.0 {
                return lower_share
                    + (share - lower_share) * (hz - lower_hz) / (response - lower_hz);
            }
            (lower_share, lower_hz) = (share, response);
        }
        1.0
    }
}

/// Left is 0 and right is 1.
pub fn other_side(side: usize) -> usize {
    1 - side
}

pub fn even_levels() -> [f64; LEVELS] {
    std::array::from_fn(|level| level as f64 / (LEVELS - 1) as f64)
}
