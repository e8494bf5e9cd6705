//! Inference on paired differences, one for each seed.

use organism_kernel::Stream;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The false-discovery rate.
pub const LEVEL: f64 = 0.05;

/// Up to this many pairs, every pattern of signs is tried; beyond, `DRAWS` of them.
const EXACT_UP_TO: usize = 16;
const DRAWS: u32 = 20_000;

/// Up to this many, the patterns can be counted by halves.
const BY_HALVES_UP_TO: usize = 32;

/// The methods by which a study's tables follow from its trials. Stored studies keep theirs.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Version(u32);

impl Version {
    /// That of format 1, which stored no number.
    pub const FIRST: Self = Self(1);
    pub const LATEST: Self = Self(2);

    /// The two-sided p-value of a paired permutation test. In the first version it is never below
    /// 1 / 20,001 past 16 pairs.
    pub fn p(self, differences: &[f64]) -> f64 {
        match differences.len() {
            _ if self == Self::FIRST => permutation_p(differences),
            ..=BY_HALVES_UP_TO => exact_p(differences),
            _ => permutation_p(differences).min(hoeffding_bound(differences)),
        }
    }
}

/// The least p-value that this many units can give.
pub fn least_p(units: u32) -> f64 {
    libm::exp2(1.0 - f64::from(units))
}

/// With how many units the clearest effect is found, although it is alone among this many tests.
pub fn units_needed(tests: usize) -> u32 {
    (1..).find(|&units| tests as f64 * least_p(units) < LEVEL).unwrap_or(u32::MAX)
}

/// The p-value of a row that is tested in two ways, by Bonferroni's rule.
pub fn either(first: f64, second: f64) -> f64 {
    (2.0 * first.min(second)).min(1.0)
}

/// What share of units can differ, at 95%, although none of this many did.
pub fn unseen_share(units: usize) -> f64 {
    1.0 - libm::pow(LEVEL, 1.0 / units as f64)
}

/// Counts every pattern of signs, as a pattern on the first half and one on the second.
fn exact_p(differences: &[f64]) -> f64 {
    let size: f64 = differences.iter().map(|difference| difference.abs()).sum();
    let observed = differences.iter().sum::<f64>().abs() - 1e-12 * size;
    if observed <= 0.0 {
        return 1.0;
    }
    let sums = |half: &[f64]| {
        let signed = |sums: Vec<f64>, &one: &f64| {
            sums.iter().flat_map(|sum| [sum + one, sum - one]).collect()
        };
        half.iter().fold(vec![0.0], signed)
    };
    let (first, second) = differences.split_at(differences.len() / 2);
    let (first, mut second) = (sums(first), sums(second));
    second.sort_unstable_by(f64::total_cmp);
    let above: usize = first
        .iter()
        .map(|own| second.len() - second.partition_point(|other| own + other < observed))
        .sum();
    // As many lie as far below zero.
    2.0 * above as f64 / (first.len() as f64 * second.len() as f64)
}

/// No p-value of the test is above this, and it has no floor as a sampled one has.
fn hoeffding_bound(differences: &[f64]) -> f64 {
    let (sum, squares) =
        differences.iter().fold((0.0, 0.0), |(sum, squares), one| (sum + one, squares + one * one));
    if squares == 0.0 { 1.0 } else { 2.0 * libm::exp(-sum * sum / (2.0 * squares)) }
}

/// Wilson's 95% interval for a share, which unlike Student's has a width at 0 and at 1.
pub fn share_interval(values: &[f64]) -> Option<[f64; 2]> {
    const Z: f64 = 1.959_964;
    let (share, count) = (mean(values), values.len() as f64);
    let half = Z * (share * (1.0 - share) / count + Z * Z / (4.0 * count * count)).sqrt();
    let bounds =
        [-half, half].map(|side| (share + Z * Z / (2.0 * count) + side) / (1.0 + Z * Z / count));
    (count > 1.0).then(|| [bounds[0].clamp(0.0, share), bounds[1].clamp(share, 1.0)])
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Student's 95% interval for the mean. One value gives none.
pub fn interval(values: &[f64]) -> Option<[f64; 2]> {
    let (centre, count) = (mean(values), values.len() as f64);
    let quantile = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(0.975);
    // Rounded, because the library's last digits depend on the platform's maths.
    let quantile = (quantile * 1e6).round() / 1e6;
    let variance =
        values.iter().map(|value| (value - centre) * (value - centre)).sum::<f64>() / (count - 1.0);
    let half = quantile * (variance / count).sqrt();
    Some([centre - half, centre + half])
}

/// The two-sided p-value of a paired permutation test: how often random signs on the differences
/// give a sum as far from zero as theirs.
fn permutation_p(differences: &[f64]) -> f64 {
    let size: f64 = differences.iter().map(|difference| difference.abs()).sum();
    // Sums that are equal but for rounding count as ties.
    let observed = differences.iter().sum::<f64>().abs() - 1e-12 * size;
    let as_far = |flipped: &mut dyn FnMut(usize) -> bool| {
        let signed =
            differences.iter().enumerate().map(|(at, &d)| if flipped(at) { -d } else { d });
        signed.sum::<f64>().abs() >= observed
    };
    if differences.len() <= EXACT_UP_TO {
        let patterns = 1u32 << differences.len();
        let hits = (0..patterns).filter(|pattern| as_far(&mut |at| pattern >> at & 1 == 1)).count();
        return hits as f64 / f64::from(patterns);
    }
    let mut stream = Stream::new(0, 0, "permutation test");
    let hits = (0..DRAWS).filter(|_| as_far(&mut |_| stream.bits() & 1 == 1)).count();
    (hits + 1) as f64 / f64::from(DRAWS + 1)
}

/// Benjamini and Hochberg's q-values, in the order of the p-values.
pub fn false_discovery(p: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p.len()).collect();
    order.sort_by(|&a, &b| p[a].total_cmp(&p[b]));
    let (mut q, mut least) = (vec![1.0; p.len()], 1.0f64);
    for (rank, &at) in order.iter().enumerate().rev() {
        least = least.min(p[at] * p.len() as f64 / (rank + 1) as f64);
        q[at] = least;
    }
    q
}

/// Each player's exact Shapley value. `worth[set]` is the worth of the players whose bits are set.
pub fn shapley(worth: &[f64]) -> Vec<f64> {
    let players = worth.len().ilog2();
    let factorial = |n: u32| (1..=n).map(f64::from).product::<f64>();
    let value = |player: u32| {
        let others = (0..worth.len()).filter(|set| set >> player & 1 == 0);
        let gain = |set: usize| {
            let before = set.count_ones();
            factorial(before)
                * factorial(players - 1 - before)
                * (worth[set | 1 << player] - worth[set])
        };
        others.map(gain).sum::<f64>() / factorial(players)
    };
    (0..players).map(value).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn close(a: &[f64], b: &[f64]) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-4)
    }

    /// The paired differences of Student's sleep data.
    const SLEEP: [f64; 10] = [1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4];

    #[test]
    fn the_sleep_data_give_their_known_interval_and_p_value() {
        assert!(close(&interval(&SLEEP).unwrap(), &[0.7001, 2.4599]));
        assert_eq!(permutation_p(&SLEEP), 4.0 / 1024.0);
        assert_eq!(interval(&[1.0]), None);
    }

    #[test]
    fn counting_by_halves_gives_the_plain_count_and_has_no_floor() {
        let mut stream = Stream::new(1, 1, "halves");
        for pairs in (1..=12).cycle().take(200) {
            let differences: Vec<f64> =
                (0..pairs).map(|_| stream.below(7) as f64 * 0.1 - 0.2).collect();
            assert_eq!(exact_p(&differences), permutation_p(&differences), "{differences:?}");
            assert!(hoeffding_bound(&differences) >= exact_p(&differences));
        }
        assert_eq!(Version::LATEST.p(&[1.0; 24]), 2.0 / f64::from(1 << 24));
        assert_eq!(Version::FIRST.p(&[1.0; 24]), 1.0 / 20_001.0);
        assert!(Version::LATEST.p(&[1.0; 40]) < 1e-8);
    }

    #[test]
    fn ten_successes_of_ten_have_wilsons_interval() {
        assert!(close(&share_interval(&[1.0; 10]).unwrap(), &[0.7225, 1.0]));
    }

    #[test]
    fn q_values_are_scaled_by_rank_and_never_fall_with_it() {
        assert!(close(&false_discovery(&[0.04, 0.01, 0.03, 0.5]), &[0.05333, 0.04, 0.05333, 0.5]));
    }

    #[test]
    fn under_the_null_about_one_test_in_twenty_is_significant() {
        let mut stream = Stream::new(1, 1, "null");
        for (pairs, tests) in [(10, 2000), (20, 200)] {
            let mut sample = || (0..pairs).map(|_| stream.unit() - 0.5).collect::<Vec<_>>();
            let hits = (0..tests).filter(|_| permutation_p(&sample()) < 0.05).count() as f64;
            assert!((0.02..0.085).contains(&(hits / f64::from(tests))), "{pairs} pairs: {hits}");
        }
    }

    /// A screen's rows share their intact trials, and success follows reward, so no test is independent.
    #[test]
    fn in_simulated_screens_the_false_discovery_rate_holds_and_a_lone_collapse_is_found() {
        const ROWS: usize = 100;
        let (mut stream, units) = (Stream::new(1, 1, "screens"), units_needed(2 * ROWS) as usize);
        for real in [0, 1, 20] {
            let (mut false_shares, mut found) = (Vec::new(), 0);
            for _ in 0..150 {
                // Skewed noise, on top of scenes that differ.
                let scenes: Vec<f64> = (0..units).map(|_| stream.unit()).collect();
                let mut trial = |fall: f64| {
                    Vec::from_iter(scenes.iter().map(|scene| scene + stream.unit().powi(3) - fall))
                };
                let intact = trial(0.0);
                let p = Vec::from_iter((0..ROWS).map(|row| {
                    let cut = trial(if row < real { 3.0 } else { 0.0 });
                    let test = |of: fn(f64) -> f64| {
                        Version::LATEST.p(&Vec::from_iter(
                            cut.iter().zip(&intact).map(|(&cut, &intact)| of(cut) - of(intact)),
                        ))
                    };
                    either(test(|reward| reward), test(|reward| f64::from(reward > 0.4)))
                }));
                let is_found: Vec<bool> = false_discovery(&p).iter().map(|&q| q < LEVEL).collect();
                let [true_ones, false_ones] = [&is_found[..real], &is_found[real..]]
                    .map(|rows| rows.iter().filter(|&&found| found).count());
                false_shares.push(false_ones as f64 / (true_ones + false_ones).max(1) as f64);
                found += true_ones;
            }
            println!("{real} real effects: false-discovery rate {:.3}", mean(&false_shares));
            assert!(
                mean(&false_shares) <= LEVEL && found == 150 * real,
                "{real}: {}",
                mean(&false_shares)
            );
        }
        let lone = [
            vec![either(1.0, Version::LATEST.p(&vec![-1.0; units_needed(4000) as usize]))],
            vec![0.5; 1999],
        ]
        .concat();
        assert!(false_discovery(&lone)[0] < LEVEL);
    }

    #[test]
    fn in_the_glove_game_the_only_right_glove_is_worth_two_thirds() {
        let worth: Vec<f64> = (0..8).map(|set| f64::from(set & 4 != 0 && set & 3 != 0)).collect();
        assert!(close(&shapley(&worth), &[1.0 / 6.0, 1.0 / 6.0, 2.0 / 3.0]));
    }

    #[test]
    fn shapley_values_sum_to_the_whole_gap() {
        let mut stream = Stream::new(1, 1, "games");
        for players in 1..=8 {
            let worth: Vec<f64> = (0..1 << players).map(|_| stream.unit()).collect();
            let sum: f64 = shapley(&worth).iter().sum();
            assert!((sum - (worth[worth.len() - 1] - worth[0])).abs() < 1e-12);
        }
    }
}
