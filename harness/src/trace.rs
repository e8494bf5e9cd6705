//! A block, step by step. Row `n` of everything is from just before step `n` moves the body.

use anyhow::Result;
use ndarray::{Array2, ArrayView1};

use crate::body::{Body, Columns, Shape};
use crate::controller::{Activity, Controller};

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// States, observations, actions and rewards.
    Numbers,
    /// Also the brain's activity and the shapes to draw.
    Everything,
}

pub struct Trace {
    detail: Detail,
    pub columns: Columns,
    pub states: Array2<f64>,
    pub observations: Array2<f64>,
    pub actions: Array2<f64>,
    /// For the step that follows each row.
    pub rewards: Vec<f64>,
    pub shapes: Vec<Vec<Shape>>,
    /// Empty unless the controller is the connectome.
    pub activity: Vec<Activity>,
}

impl Trace {
    pub fn new(columns: &Columns, detail: Detail) -> Self {
        Self {
            detail,
            columns: columns.clone(),
            states: Array2::zeros((0, columns.state.len())),
            observations: Array2::zeros((0, columns.observation.len())),
            actions: Array2::zeros((0, columns.action.len())),
            rewards: Vec::new(),
            shapes: Vec::new(),
            activity: Vec::new(),
        }
    }

    /// One quantity at every step. `kind` is `state`, `observation`, `action` or `reward`.
    pub fn column(&self, kind: &str, name: &str) -> Option<ArrayView1<'_, f64>> {
        let (names, values) = match kind {
            "state" => (&self.columns.state, &self.states),
            "observation" => (&self.columns.observation, &self.observations),
            "action" => (&self.columns.action, &self.actions),
            _ => return Some(ArrayView1::from(&self.rewards)),
        };
        Some(values.column(names.iter().position(|own| own == name)?))
    }

    pub(crate) fn before_step(
        &mut self,
        body: &dyn Body,
        controller: &dyn Controller,
        action: &[f64],
    ) -> Result<()> {
        self.states.push_row(ArrayView1::from(body.state()))?;
        self.observations.push_row(ArrayView1::from(body.observation()))?;
        self.actions.push_row(ArrayView1::from(action))?;
        if self.detail == Detail::Everything {
            self.shapes.push(body.shapes());
            self.activity.extend(controller.activity());
        }
        Ok(())
    }
}
