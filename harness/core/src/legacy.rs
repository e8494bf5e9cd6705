//! What format 1 did otherwise than a new run does. Its runs are upgraded with all of these.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Legacy {
    /// A cell that two inputs drive can fire twice in a tick.
    RepeatedSpikes,
    /// Values that the integer brain cannot hold saturate, and a fraction may cut no cell.
    UncheckedValues,
    /// The scene stands at height 0 along the model's x axis, takes the model's defaults, and meets
    /// only geoms that have contact bits. The first body with a joint is the torso, and any contact
    /// with the scene is a touch.
    FixedScene,
    /// The gait drives any actuator of a hinge as if it were a motor or a position servo.
    AnyActuator,
    /// A block with no test, or one that ends before its event, succeeds. Headings that differ by
    /// whole turns count as the same.
    LenientTests,
    /// A process may fail after its last answer, and is ended if it has not exited in time.
    IgnoredExit,
}
