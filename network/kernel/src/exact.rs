//! Exponentials and logarithms in integers, from which every table of constants is made.

/// "Wide" values are `i128` with this many fraction bits: more than an f64 keeps.
pub const FRACTION: u32 = 56;
pub const ONE: i128 = 1 << FRACTION;

/// A setting in millionths, which is where it leaves floating point.
pub fn millionths(value: f64) -> i128 {
    ((value * 2e6) as i128 + 1) >> 1
}

/// The product of two wide values, which must be below 2^14.
pub fn mul(a: i128, b: i128) -> i128 {
    (a * b) >> FRACTION
}

/// e^(numerator / denominator) as a wide value, for exponents from -5 to 5.
pub fn exp(numerator: i128, denominator: i128) -> i128 {
    let (mut sum, mut term) = (0, ONE);
    for order in 1.. {
        if term == 0 {
            break;
        }
        sum += term;
        term = term * numerator / (denominator * order);
    }
    sum
}

/// -ln(x) as a wide value, for a wide x from 0.5 to 1.
pub const fn neg_ln(x: i128) -> i128 {
    let (mut sum, mut power, mut order) = (0, ONE - x, 1);
    while power > 0 {
        sum += power / order;
        power = (power * (ONE - x)) >> FRACTION;
        order += 1;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integer_series_agree_with_the_maths_library() {
        for i in -500..=500 {
            let (ours, theirs) = (exp(i, 100) as f64 / ONE as f64, (i as f64 / 100.0).exp());
            assert!((ours - theirs).abs() <= 1e-15 * theirs.max(1.0), "exp({i}/100)");
        }
        for i in 50..=100 {
            let (ours, theirs) =
                (neg_ln(ONE * i / 100) as f64 / ONE as f64, -(i as f64 / 100.0).ln());
            assert!((ours - theirs).abs() <= 1e-14, "ln({i}/100)");
        }
    }
}
