//! The interpreter and the debugger.

mod adapter;
mod claims;
mod dap;
mod dap_protocol;
mod faults;
mod features;
mod programs;

use std::cell::RefCell;

use analysis::{Console, Launch, Report, Snapshot, Stream};

struct Recorder<'a>(Vec<u8>, &'a RefCell<Vec<u8>>);

impl Console for Recorder<'_> {
    fn read(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.0)
    }

    fn write(&mut self, _: Stream, bytes: &[u8]) {
        self.1.borrow_mut().extend(bytes);
    }
}

/// What a program prints, and how it ends.
fn run(text: &str, launch: Launch, input: &str) -> (String, Report) {
    let (program, output) = (Snapshot::new(text).program(launch).expect(text), RefCell::default());
    let mut run = program.start(Recorder(input.into(), &output));
    while run.advance(u64::MAX) {}
    (String::from_utf8(output.take()).unwrap(), run.report().unwrap())
}

/// The two texts that `«first¦second»` stands for, wherever it is. A `; ` ends a line.
fn variants(case: &str) -> [String; 2] {
    [1, 2].map(|kept| {
        let parts = case.split(['«', '¦', '»']).enumerate();
        let parts = parts.filter(|(index, _)| [0, kept].contains(&(index % 3)));
        parts.map(|(_, part)| part).collect::<String>().replace("; ", "\n")
    })
}
