//! The interpreter and the debugger.

mod dap;
mod faults;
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
