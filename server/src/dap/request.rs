//! A request of the editor, and the commands that the adapter knows.

use anyhow::{Context, anyhow};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use strum::EnumString;

#[derive(Deserialize)]
pub struct Request {
    pub seq: i64,
    #[serde(rename = "command")]
    pub name: String,
    arguments: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, EnumString)]
#[strum(serialize_all = "camelCase")]
pub enum Command {
    Initialize,
    Launch,
    SetBreakpoints,
    SetExceptionBreakpoints,
    ConfigurationDone,
    Continue,
    Next,
    StepIn,
    StepOut,
    Pause,
    Threads,
    StackTrace,
    Scopes,
    Variables,
    Evaluate,
    ExceptionInfo,
    Source,
    Disconnect,
}

impl Request {
    pub fn command(&self) -> anyhow::Result<Command> {
        self.name.parse().map_err(|_| anyhow!("`{}` is not supported", self.name))
    }

    pub fn arguments<T: DeserializeOwned>(&self) -> anyhow::Result<T> {
        T::deserialize(self.arguments.as_ref().unwrap_or(&json!({})))
            .with_context(|| format!("the arguments of `{}` are wrong", self.name))
    }
}
