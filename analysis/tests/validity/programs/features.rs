//! Rust that reads uninitialised memory on purpose, unwinds, and is generic over sizes.

use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering};

pub static CALLS: AtomicUsize = AtomicUsize::new(0);

pub fn blank() -> (MaybeUninit<u64>, Option<u32>) {
    (MaybeUninit::uninit(), None)
}

pub fn tally(words: &[&str], weigh: &dyn Fn(&str) -> u128) -> Vec<(String, u128)> {
    CALLS.fetch_add(1, Ordering::Relaxed);
    let mut counts = HashMap::new();
    for word in words {
        *counts.entry(word.to_uppercase()).or_default() += weigh(word);
    }
    let mut sorted: Vec<_> = counts.into_iter().collect();
    sorted.sort();
    sorted
}

pub fn later(value: u8) -> std::pin::Pin<Box<dyn std::future::Future<Output = String>>> {
    Box::pin(async move { format!("{}", std::future::ready(value).await) })
}
