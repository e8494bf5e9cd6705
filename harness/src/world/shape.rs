//! What a world looks like.

/// A solid to draw, in metres, with z up and the body's start at x = y = 0.
#[derive(Clone, Debug)]
pub struct Shape {
    pub role: Role,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub enum Form {
    /// A ball if its ends are the same.
    Capsule { ends: [[f64; 3]; 2], radius: f64 },
    /// `axes` reach from the centre to three faces.
    Box { centre: [f64; 3], axes: [[f64; 3]; 3] },
    /// Flat on the ground.
    Patch { centre: [f64; 2], radius: f64 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Torso,
    Limb,
    Obstacle,
    Threat,
    Beacon,
    /// A beacon while the light is out.
    Unlit,
    Odour,
    Sugar,
    Push,
    /// What the body runs along. It is then watched from one place, from the side.
    Rail,
}
