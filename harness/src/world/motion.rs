//! Where a body is on the ground, and how it moves.

/// From where the body began its block, with x ahead of it and y to its left.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    /// Ahead.
    pub x_m: f64,
    /// To the left.
    pub y_m: f64,
    /// To the left, and not wrapped.
    pub heading_rad: f64,
}

impl Place {
    /// Along the body, over a step of this length that ends at `next`. Backwards is negative.
    pub fn speed_m_s(self, next: Self, step_s: f64) -> f64 {
        let (sin, cos) = libm::sincos(self.heading_rad.midpoint(next.heading_rad));
        ((next.x_m - self.x_m) * cos + (next.y_m - self.y_m) * sin) / step_s
    }

    /// To the left, over the same.
    pub fn turn_deg_s(self, next: Self, step_s: f64) -> f64 {
        (next.heading_rad - self.heading_rad).to_degrees() / step_s
    }
}
