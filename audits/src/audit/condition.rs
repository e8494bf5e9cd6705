//! What is done to the organism in a trial.

use organism_connectome::Rewiring;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Condition {
    Intact,
    /// The organ, or this fraction of its cells, is cut, or made to fire if there is a rate.
    Lesion {
        organ: String,
        fraction: f64,
        activate_hz: Option<f64>,
    },
    /// As many cells as the organ has, from the whole network. Only format 1 has it.
    RandomLesion {
        like: String,
        activate_hz: Option<f64>,
    },
    /// Every neuron is silenced, which leaves the decoder and the gait.
    NoBrain,
    /// A fresh organism on a null network, drawn and calibrated anew for each seed.
    Rewired {
        keeping: Rewiring,
    },
    /// Several organs at once, for Shapley values.
    Combination {
        organs: Vec<String>,
    },
    /// Those of the organ's cells that are not ports.
    ExceptPorts {
        organ: String,
        activate_hz: Option<f64>,
    },
    /// The organ's cells, without the engineered parts that go with them.
    CellsAlone {
        organ: String,
    },
    /// No network: each read-out follows the inputs that name it.
    DirectWire,
    /// Every neuron but the ports is silenced.
    PortsOnly,
    /// For each of the organ's cells, another that fires as much in the intact trial.
    Matched {
        like: String,
        activate_hz: Option<f64>,
    },
    /// A fresh organism whose read-outs are chosen by a rule, on the real network or a null one.
    ChosenAgain {
        keeping: Rewiring,
    },
    /// Every neuron but those of these selectors is silenced.
    Only {
        keep: Vec<String>,
    },
}

impl Condition {
    pub fn label(&self) -> String {
        match self {
            Self::Intact => "intact".into(),
            Self::Lesion { organ, .. } => organ.clone(),
            Self::RandomLesion { like, .. } | Self::Matched { like, .. } => {
                format!("random like {like}")
            }
            Self::NoBrain => "no brain".into(),
            Self::Rewired { keeping: Rewiring::SuperClasses } => "rewired by super-class".into(),
            Self::Rewired { .. } => "rewired".into(),
            Self::Combination { organs } => organs.join(" + "),
            Self::ExceptPorts { organ, .. } => format!("{organ} except ports"),
            Self::CellsAlone { organ } => format!("{organ}, cells alone"),
            Self::DirectWire => "direct wire".into(),
            Self::PortsOnly => "ports only".into(),
            Self::ChosenAgain { keeping: Rewiring::None } => "read-outs chosen again".into(),
            Self::ChosenAgain { .. } => "rewired, read-outs chosen again".into(),
            Self::Only { keep } => format!("only {}", keep.join(" + ")),
        }
    }

    /// Whether its rows are controls, and not organs.
    pub fn is_control(&self) -> bool {
        !matches!(self, Self::Intact | Self::Lesion { .. } | Self::Combination { .. })
    }

    /// Whether every audit has it, where it applies.
    pub fn is_default_control(&self) -> bool {
        matches!(
            self,
            Self::ExceptPorts { .. } | Self::CellsAlone { .. } | Self::DirectWire | Self::PortsOnly
        )
    }

    /// What it is compared with. A rewired network whose read-outs were chosen again is held against
    /// the real one under the same rule.
    pub fn baseline(&self) -> Self {
        match self {
            Self::ChosenAgain { keeping } if *keeping != Rewiring::None => {
                Self::ChosenAgain { keeping: Rewiring::None }
            }
            _ => Self::Intact,
        }
    }

    /// Whether it has another network or other read-outs than the run, and so starts fresh.
    pub fn has_other_wiring(&self) -> bool {
        matches!(self, Self::Rewired { .. } | Self::ChosenAgain { .. })
    }

    /// Its key in a design's `touched`.
    pub fn key(&self) -> String {
        format!("{} x {}", self.label(), self.dose().0)
    }

    /// The share of the organ's cells that it touches, and the rate at which it drives them.
    pub fn dose(&self) -> (f64, Option<f64>) {
        match *self {
            Self::Lesion { fraction, activate_hz, .. } => (fraction, activate_hz),
            Self::RandomLesion { activate_hz, .. }
            | Self::Matched { activate_hz, .. }
            | Self::ExceptPorts { activate_hz, .. } => (1.0, activate_hz),
            _ => (1.0, None),
        }
    }

    /// The condition in which just these organs are cut whole.
    pub fn cutting(organs: Vec<String>) -> Self {
        match &organs[..] {
            [] => Self::Intact,
            [organ] => Self::Lesion { organ: organ.clone(), fraction: 1.0, activate_hz: None },
            _ => Self::Combination { organs },
        }
    }
}
