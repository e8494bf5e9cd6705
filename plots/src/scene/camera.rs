//! From points in the world to places in the frame.

use super::marks::{FRAME, Mark, Paint};

pub type Point = [f64; 3];

pub fn add(a: Point, b: Point) -> Point {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

pub fn scale(point: Point, factor: f64) -> Point {
    point.map(|value| value * factor)
}

pub fn dot(a: Point, b: Point) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn unit(point: Point) -> Point {
    scale(point, 1.0 / dot(point, point).sqrt())
}

/// Nothing nearer to the eye than this is drawn.
const NEAR_M: f64 = 0.9;
const FOCAL_LENGTH: f64 = 840.0;

pub struct Camera {
    eye: Point,
    /// Right, up and ahead.
    axes: [Point; 3],
    /// Frame units to a metre, if there is no perspective.
    flat: Option<f64>,
    /// The middle of the floor's grid, and how far it reaches.
    focus: [f64; 2],
    reach_m: f64,
}

impl Camera {
    /// In perspective, from `offset` away from `target`.
    pub fn looking(target: Point, offset: Point) -> Self {
        let ahead = unit(scale(offset, -1.0));
        let right = unit([ahead[1], -ahead[0], 0.0]);
        let up = unit(add([0.0, 0.0, 1.0], scale(ahead, -ahead[2])));
        Self {
            eye: add(target, offset),
            axes: [right, up, ahead],
            flat: None,
            focus: [target[0], target[1]],
            reach_m: 3.0,
        }
    }

    /// Straight down, with x to the right, holding all the points in view.
    pub fn above(points: impl Iterator<Item = Point> + Clone) -> Self {
        let bounds = |axis: usize| {
            points.clone().fold((0.0, 0.0), |(low, high): (f64, f64), point| {
                (low.min(point[axis]), high.max(point[axis]))
            })
        };
        let [x, y] = [bounds(0), bounds(1)];
        let per_metre = (FRAME[0] / (x.1 - x.0 + 1.6)).min(FRAME[1] / (y.1 - y.0 + 1.6)).min(230.0);
        let focus = [(x.0 + x.1) / 2.0, (y.0 + y.1) / 2.0];
        let axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, -1.0]];
        Self {
            eye: [focus[0], focus[1], 1e4],
            axes,
            flat: Some(per_metre),
            focus,
            reach_m: FRAME[0] / 2.0 / per_metre + 0.5,
        }
    }

    pub fn has_depth(&self) -> bool {
        self.flat.is_none()
    }

    pub fn towards_eye(&self, point: Point) -> Point {
        add(self.eye, scale(point, -1.0))
    }

    pub fn depth(&self, point: Point) -> f64 {
        -dot(self.towards_eye(point), self.axes[2])
    }

    fn magnification(&self, point: Point) -> f64 {
        self.flat.unwrap_or(FOCAL_LENGTH / self.depth(point))
    }

    pub fn project(&self, point: Point) -> Option<[f64; 2]> {
        let [right, up] = [0, 1]
            .map(|axis| -dot(self.towards_eye(point), self.axes[axis]) * self.magnification(point));
        (self.depth(point) >= 0.999 * NEAR_M)
            .then_some([FRAME[0] / 2.0 + right, FRAME[1] / 2.0 - up])
    }

    /// Half a metre, unless the view is very wide.
    pub fn spacing_m(&self) -> f64 {
        0.5 * (self.reach_m / 8.0).ceil()
    }

    /// The floor's lines.
    pub fn grid(&self) -> impl Iterator<Item = [Point; 2]> {
        let spacing = self.spacing_m();
        let (lines, [x, y]) = (
            (self.reach_m / spacing).ceil(),
            self.focus.map(|at| (at / spacing).round() * spacing),
        );
        (-lines as i32..=lines as i32).flat_map(move |line| {
            let (offset, ends) = (f64::from(line) * spacing, [-lines * spacing, lines * spacing]);
            [ends.map(|end| [x + offset, y + end, 0.0]), ends.map(|end| [x + end, y + offset, 0.0])]
        })
    }

    /// The part of a capsule that is in front of the eye. With no radius it is a hairline.
    pub fn rod(&self, paint: Paint, [a, b]: [Point; 2], radius: Option<f64>) -> Option<Mark> {
        let cut = |end: Point, other: Point| match self.depth(end) {
            depth if depth >= NEAR_M => Some(end),
            _ if self.depth(other) <= NEAR_M => None,
            depth => Some(add(
                end,
                scale(add(other, scale(end, -1.0)), (NEAR_M - depth) / (self.depth(other) - depth)),
            )),
        };
        let (a, b) = (cut(a, b)?, cut(b, a)?);
        let width = radius.map_or(1.0, |radius| {
            (2.0 * radius * self.magnification(scale(add(a, b), 0.5))).max(1.0)
        });
        Some(Mark { paint, width, points: vec![self.project(a)?, self.project(b)?] })
    }

    pub fn polygon(&self, paint: Paint, corners: impl IntoIterator<Item = Point>) -> Option<Mark> {
        Some(Mark {
            paint,
            width: 0.0,
            points: corners
                .into_iter()
                .map(|corner| self.project(corner))
                .collect::<Option<_>>()?,
        })
    }
}
