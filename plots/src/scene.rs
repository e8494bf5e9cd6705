//! The body and its scene as flat marks, which the report's viewer and the animations both paint.

mod camera;
pub mod marks;

use organism_harness::Trace;
use organism_harness::world::{Form, Role, Shape};

use self::camera::{Camera, Point, add, dot, scale};
use self::marks::{FRAME, Mark, Paint};

const TRAIL_POINTS: usize = 30;

/// Films one traced block.
pub struct Stage<'a> {
    shapes: &'a [Vec<Shape>],
    /// Where the body is at each step.
    path: Vec<Point>,
    /// A body that stays on its rail is watched from one place, from the side.
    on_rail: bool,
    above: Camera,
    /// Over how many rows on each side the camera is steadied.
    steadied: usize,
}

fn centre(form: &Form) -> Point {
    match *form {
        Form::Capsule { ends: [a, b], .. } => scale(add(a, b), 0.5),
        Form::Box { centre, .. } => centre,
        Form::Patch { centre: [x, y], .. } => [x, y, 0.0],
    }
}

impl<'a> Stage<'a> {
    pub fn new(trace: &'a Trace) -> Self {
        let place =
            |shapes: &Vec<Shape>| shapes.first().map_or([0.0; 3], |shape| centre(&shape.form));
        let path: Vec<Point> = trace.shapes.iter().map(place).collect();
        let scenery = trace.shapes.last().into_iter().flatten().map(|shape| centre(&shape.form));
        let on_rail = trace.shapes.iter().take(1).flatten().any(|shape| shape.role == Role::Rail);
        let rail = [[-2.0, 0.0, 0.0], [2.0, 0.0, 0.0]].into_iter().filter(|_| on_rail);
        Self {
            above: Camera::above(path.iter().copied().chain(scenery).chain(rail)),
            shapes: &trace.shapes,
            path,
            on_rail,
            steadied: (0.25 / (trace.every as f64 * trace.columns.step_s)) as usize,
        }
    }

    /// How far apart the lines on the floor are, in words.
    pub fn grid(&self) -> String {
        match self.above.spacing_m() {
            0.5 => "The floor's grid is 0.5 m.".into(),
            wide => format!("The floor's grid is 0.5 m in perspective, and {wide} m from above."),
        }
    }

    /// One step, in perspective and from above, each from back to front.
    pub fn views(&self, step: usize) -> [Vec<Mark>; 2] {
        // The camera follows the mean of half a second, so that it does not sway with the gait.
        let near = &self.path
            [step.saturating_sub(self.steadied)..self.path.len().min(step + self.steadied + 1)];
        let [x, y, _] = scale(
            near.iter().fold([0.0; 3], |sum, &point| add(sum, point)),
            1.0 / near.len() as f64,
        );
        let z = self.path[self.path.len() - 1][2].clamp(0.0, 2.0);
        let camera = match self.on_rail {
            true => Camera::looking([0.0, 0.0, z], [0.0, -5.6, 0.9]),
            false => Camera::looking(
                [x + 0.35, y, z],
                scale([-1.35, -2.1, 1.35], 1.0 + 0.6 * (z - 0.4).max(0.0)),
            ),
        };
        [self.view(step, &camera), self.view(step, &self.above)]
    }

    fn view(&self, step: usize, camera: &Camera) -> Vec<Mark> {
        let shapes = &self.shapes[step];
        let floor = if shapes.iter().any(|shape| shape.role == Role::Unlit) {
            Paint::Night
        } else {
            Paint::Floor
        };
        let mut marks = vec![Mark {
            paint: floor,
            width: 0.0,
            points: vec![[0.0, 0.0], [FRAME[0], 0.0], FRAME, [0.0, FRAME[1]]],
        }];
        marks.extend(camera.grid().filter_map(|ends| camera.rod(Paint::Grid, ends, None)));

        let (patches, mut solids): (Vec<&Shape>, Vec<&Shape>) =
            shapes.iter().partition(|shape| matches!(shape.form, Form::Patch { .. }));
        patches.iter().for_each(|shape| draw(shape, camera, &mut marks));
        let trail = (0..step).step_by(self.path.len().div_ceil(TRAIL_POINTS)).chain([step]);
        let trail =
            trail.filter_map(|at| camera.project([self.path[at][0], self.path[at][1], 0.0]));
        marks.push(Mark { paint: Paint::Trail, width: 3.0, points: trail.collect() });
        if camera.has_depth() && !self.on_rail {
            solids
                .iter()
                .filter(|shape| shape.role != Role::Push)
                .for_each(|shape| shadow(shape, camera, &mut marks));
        }
        solids.sort_by(|a, b| {
            camera.depth(centre(&b.form)).total_cmp(&camera.depth(centre(&a.form)))
        });
        solids.iter().for_each(|shape| draw(shape, camera, &mut marks));
        marks
    }
}

fn circle(x: f64, y: f64, radius: f64) -> impl Iterator<Item = Point> {
    (0..20)
        .map(move |at| (f64::from(at) * std::f64::consts::TAU / 20.0).sin_cos())
        .map(move |(sin, cos)| [x + radius * cos, y + radius * sin, 0.0])
}

/// The corners of the face of a box that `axes[axis] * sign` points to.
fn face(centre: Point, axes: [Point; 3], axis: usize, sign: f64) -> [Point; 4] {
    let (middle, u, v) =
        (add(centre, scale(axes[axis], sign)), axes[(axis + 1) % 3], axes[(axis + 2) % 3]);
    [[1.0, 1.0], [1.0, -1.0], [-1.0, -1.0], [-1.0, 1.0]]
        .map(|[a, b]| add(middle, add(scale(u, a), scale(v, b))))
}

fn draw(shape: &Shape, camera: &Camera, marks: &mut Vec<Mark>) {
    let paint = Paint::Of(shape.role);
    match shape.form {
        Form::Capsule { ends, radius } => marks.extend(camera.rod(paint, ends, Some(radius))),
        Form::Patch { centre: [x, y], radius } => {
            marks.extend(camera.polygon(paint, circle(x, y, radius)))
        }
        Form::Box { centre, axes } => {
            for axis in 0..3 {
                let sign = dot(axes[axis], camera.towards_eye(centre)).signum();
                marks.extend(camera.polygon(Paint::Face(axis), face(centre, axes, axis, sign)));
            }
        }
    }
}

/// Straight down, which is enough to show what is off the ground.
fn shadow(shape: &Shape, camera: &Camera, marks: &mut Vec<Mark>) {
    let flat = |[x, y, _]: Point| [x, y, 0.0];
    marks.extend(match shape.form {
        Form::Capsule { ends: [a, b], radius } if flat(a) == flat(b) => {
            camera.polygon(Paint::Shadow, circle(a[0], a[1], 1.2 * radius))
        }
        Form::Capsule { ends, radius } => {
            camera.rod(Paint::Shadow, ends.map(flat), Some(0.7 * radius))
        }
        Form::Box { centre, axes } => {
            camera.polygon(Paint::Shadow, face(centre, axes, 2, 0.0).map(flat))
        }
        Form::Patch { .. } => None,
    });
}
