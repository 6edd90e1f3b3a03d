//! Optimisation remarks, as `-fsave-optimization-record` and `-pass-remarks-output` write them in YAML.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use saphyr_parser::{Event, Parser};
use strum::Display;

/// These passes report on every function or instruction, and explain nothing.
const STATISTICS: [&str; 6] = [
    "asm-printer",
    "size-info",
    "prologepilog",
    "prolog-epilog",
    "stack-frame-layout",
    "annotation-remarks",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display)]
#[strum(serialize_all = "lowercase")]
pub enum RemarkKind {
    Passed,
    Missed,
    #[default]
    Analysis,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Remark {
    pub kind: RemarkKind,
    pub pass: String,
    /// The symbol of the function that the pass ran on.
    pub function: String,
    pub place: Option<RemarkPlace>,
    /// The function that a remark about a call names.
    pub callee: Option<String>,
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct RemarkPlace {
    pub file: String,
    pub line: u64,
    pub column: u64,
}

#[derive(Debug, Default)]
pub struct Remarks {
    by_function: FxHashMap<String, Vec<Remark>>,
}

impl Remarks {
    /// The error says what is wrong with the YAML, and where.
    pub fn parse(yaml: &str) -> Result<Remarks, String> {
        let mut reader = Reader::default();
        for event in Parser::new_from_str(yaml) {
            reader.take(event.map_err(|error| error.to_string())?.0);
        }
        let remarks =
            reader.finished.into_iter().filter(|it| !STATISTICS.contains(&&*it.pass)).unique();
        let mut by_function: FxHashMap<String, Vec<Remark>> = FxHashMap::default();
        for remark in remarks {
            by_function.entry(remark.function.clone()).or_default().push(remark);
        }
        Ok(Remarks { by_function })
    }

    /// In the order that the passes made them, and each once.
    pub fn of_function(&self, symbol: &str) -> &[Remark] {
        self.by_function.get(symbol).map_or(&[], Vec::as_slice)
    }
}

/// A collection that has begun and not ended.
enum Open<'a> {
    Sequence,
    /// With the key whose value is being read.
    Mapping(Option<Cow<'a, str>>),
}

/// Each document is one remark. It is read from the parser's events, since a record can be far larger than the IR.
#[derive(Default)]
struct Reader<'a> {
    open: Vec<Open<'a>>,
    remark: Remark,
    finished: Vec<Remark>,
}

impl<'a> Reader<'a> {
    fn take(&mut self, event: Event<'a>) {
        match event {
            Event::MappingStart(_, tag) => {
                match tag.as_deref().map(|tag| &*tag.suffix) {
                    Some("Passed") => self.remark.kind = RemarkKind::Passed,
                    Some("Missed" | "Failure") => self.remark.kind = RemarkKind::Missed,
                    _ => {}
                }
                self.open.push(Open::Mapping(None));
            }
            Event::SequenceStart(..) => self.open.push(Open::Sequence),
            Event::MappingEnd | Event::SequenceEnd => {
                self.open.pop();
                self.end_value();
            }
            Event::Scalar(text, ..) => match self.open.last_mut() {
                Some(Open::Mapping(key @ None)) => *key = Some(text),
                _ => {
                    self.set(&text);
                    self.end_value();
                }
            },
            Event::Alias(_) => self.end_value(),
            Event::DocumentEnd => self.finished.push(std::mem::take(&mut self.remark)),
            _ => {}
        }
    }

    fn end_value(&mut self) {
        if let Some(Open::Mapping(key)) = self.open.last_mut() {
            *key = None;
        }
    }

    fn set(&mut self, value: &str) {
        const DEEPEST: usize = 3;
        let keys = self.open.iter().take(DEEPEST + 1).map(|open| match open {
            Open::Mapping(key) => key.as_deref().unwrap_or_default(),
            Open::Sequence => "-",
        });
        let remark = &mut self.remark;
        match *keys.collect_vec() {
            ["Pass"] => remark.pass = value.to_owned(),
            ["Function"] => remark.function = value.to_owned(),
            ["DebugLoc", "File"] => remark.place.get_or_insert_default().file = value.to_owned(),
            ["DebugLoc", "Line"] => {
                remark.place.get_or_insert_default().line = value.parse().unwrap_or(0)
            }
            ["DebugLoc", "Column"] => {
                remark.place.get_or_insert_default().column = value.parse().unwrap_or(0)
            }
            ["Args", "-", key] => {
                remark.message += value;
                if key == "Callee" {
                    remark.callee = Some(value.to_owned());
                }
            }
            _ => {}
        }
    }
}
