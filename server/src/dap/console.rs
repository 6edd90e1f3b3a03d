//! The standard streams of a program under the debugger.

use analysis::{Console, Stream};
use encoding_rs::{Decoder, UTF_8};

use super::client::{Category, Client};

pub struct DebugConsole<'a> {
    client: &'a Client,
    input: Vec<u8>,
    /// Each holds the start of a character whose other bytes have not been written yet.
    output: Decoder,
    errors: Decoder,
}

impl<'a> DebugConsole<'a> {
    pub fn new(client: &'a Client, input: &str) -> Self {
        let decoder = || UTF_8.new_decoder_without_bom_handling();
        DebugConsole { client, input: input.into(), output: decoder(), errors: decoder() }
    }
}

impl Console for DebugConsole<'_> {
    fn read(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.input)
    }

    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        let (category, decoder) = match stream {
            Stream::Output => (Category::Stdout, &mut self.output),
            Stream::Error => (Category::Stderr, &mut self.errors),
        };
        let mut text = String::with_capacity(3 * bytes.len() + 8);
        _ = decoder.decode_to_string(bytes, &mut text, false);
        self.client.output(category, &text);
    }
}
