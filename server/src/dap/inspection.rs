//! The calls and the values of a program that has stopped.
//!
//! A frame's id counts from 1 at the outermost call, so a call keeps its id while others come and go.

use analysis::{Children, Run, Variable};
use anyhow::{Context, ensure};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::source::Source;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StackTrace {
    start_frame: Option<usize>,
    levels: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Scopes {
    frame_id: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Variables {
    variables_reference: usize,
    start: Option<usize>,
    count: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluate {
    expression: String,
    frame_id: Option<usize>,
}

/// What has been shown since the program stopped.
pub struct Inspection {
    /// A `variablesReference` counts these from 1.
    references: Vec<Children>,
    shows_types: bool,
}

/// A count of 0 asks for all.
fn page<T>(
    all: impl Iterator<Item = T>,
    start: Option<usize>,
    count: Option<usize>,
) -> impl Iterator<Item = T> {
    all.skip(start.unwrap_or(0)).take(count.filter(|&count| count > 0).unwrap_or(usize::MAX))
}

fn frame_index(run: &Run<'_>, id: usize) -> anyhow::Result<usize> {
    ensure!((1..=run.depth()).contains(&id), "there is no frame {id}");
    Ok(id - 1)
}

pub fn stack_trace(arguments: &StackTrace, run: &Run<'_>, source: &Source) -> Value {
    let described = source.describe();
    let describe = |index: usize| {
        let frame = run.frame(index)?;
        let (line, column) = source.place(frame.range.start);
        let name = match frame.source {
            Some(place) => format!("{} ({place})", frame.function),
            None => frame.function,
        };
        Some(
            json!({ "id": index + 1, "name": name, "source": described, "line": line, "column": column }),
        )
    };
    let indices = page((0..run.depth()).rev(), arguments.start_frame, arguments.levels);
    json!({ "stackFrames": indices.filter_map(describe).collect_vec(), "totalFrames": run.depth() })
}

impl Inspection {
    pub fn new(shows_types: bool) -> Inspection {
        Inspection { references: Vec::new(), shows_types }
    }

    /// References last only while the program stands still.
    pub fn forget(&mut self) {
        self.references.clear();
    }

    pub fn scopes(&mut self, arguments: &Scopes, run: &Run<'_>) -> anyhow::Result<Value> {
        let values = self.refer(Children::of_frame(frame_index(run, arguments.frame_id)?));
        let globals = self.refer(Children::GLOBALS);
        Ok(json!({ "scopes": [
            { "name": "Values", "variablesReference": values, "expensive": false },
            { "name": "Globals", "variablesReference": globals, "expensive": true },
        ] }))
    }

    pub fn variables(&mut self, arguments: &Variables, run: &mut Run<'_>) -> anyhow::Result<Value> {
        let index = arguments.variables_reference.checked_sub(1);
        let parent = index.and_then(|index| self.references.get(index));
        let children = run.children(parent.context("the program has moved on")?);
        let describe = |variable: Variable| {
            let named = json!({ "name": variable.name, "value": variable.value });
            self.with_details(named, variable)
        };
        let shown = page(children.into_iter(), arguments.start, arguments.count);
        Ok(json!({ "variables": shown.map(describe).collect_vec() }))
    }

    /// Without a frame, a local name is looked for in the innermost.
    pub fn evaluate(&mut self, arguments: &Evaluate, run: &Run<'_>) -> anyhow::Result<Value> {
        let frame = match arguments.frame_id {
            Some(id) => frame_index(run, id)?,
            None => run.depth().saturating_sub(1),
        };
        let text = arguments.expression.trim();
        let variable =
            run.variable(frame, text).with_context(|| format!("`{text}` has no value here"))?;
        Ok(self.with_details(json!({ "result": variable.value }), variable))
    }

    fn with_details(&mut self, mut object: Value, variable: Variable) -> Value {
        object["variablesReference"] = variable.children.map_or(0, |it| self.refer(it)).into();
        if self.shows_types {
            object["type"] = variable.ty.into();
        }
        object
    }

    fn refer(&mut self, children: Children) -> usize {
        self.references.push(children);
        self.references.len()
    }
}
