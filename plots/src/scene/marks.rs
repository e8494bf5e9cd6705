//! What a view is painted from.

use organism_harness::world::Role;

/// Marks are in a frame of this size.
pub const FRAME: [f64; 2] = [800.0, 600.0];

#[derive(Clone, Copy)]
pub enum Paint {
    Floor,
    Night,
    Grid,
    Shadow,
    Trail,
    /// The three pairs of a box's faces.
    Face(usize),
    Of(Role),
}

impl Paint {
    /// Its place in `PAINTS`.
    pub fn place(self) -> usize {
        match self {
            Self::Floor => 0,
            Self::Night => 1,
            Self::Grid => 2,
            Self::Shadow => 3,
            Self::Trail => 4,
            Self::Face(axis) => 5 + axis,
            Self::Of(role) => 8 + role as usize,
        }
    }
}

/// Red, green, blue and opacity.
pub const PAINTS: [[u8; 4]; 18] = [
    [244, 246, 249, 255],
    [176, 184, 198, 255],
    [29, 37, 48, 30],
    [29, 37, 48, 34],
    [0, 114, 178, 130],
    [0, 84, 133, 255],
    [0, 114, 178, 255],
    [86, 180, 233, 255],
    [0, 114, 178, 255],
    [38, 62, 88, 255],
    [146, 155, 168, 255],
    [51, 34, 64, 255],
    [240, 176, 0, 255],
    [120, 126, 138, 255],
    [0, 158, 115, 40],
    [230, 159, 0, 70],
    [213, 94, 0, 255],
    [146, 155, 168, 255],
];

/// A line through the points, with round ends, or with no width the polygon that they enclose.
pub struct Mark {
    pub paint: Paint,
    pub width: f64,
    pub points: Vec<[f64; 2]>,
}
