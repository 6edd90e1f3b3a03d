//! Parses each form of statement once.
//!
//! A statement's *skeleton* is its text with every name, string and plain number cut down to `0`.
//! That leaves each token the same symbol of the grammar, so the skeleton has the statement's tree,
//! at other offsets. A compiler prints few skeletons, and a keystroke makes at most one new.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use dashmap::DashMap;
use memchr::memchr;
use rustc_hash::FxBuildHasher;

use super::{Kind, Node, parser};
use crate::source::{Span, is_name_byte};

/// A longer skeleton is an aggregate, phi or switch that is unlikely to be seen again.
const LONGEST_SKELETON: usize = 1024;

/// Past this many bytes, all trees are forgotten.
const MOST_BYTES: usize = 16 << 20;

type Trees = DashMap<Box<[u8]>, Box<[Bone]>, FxBuildHasher>;

static TREES: LazyLock<Trees> = LazyLock::new(Trees::default);
static BYTES: AtomicUsize = AtomicUsize::new(0);

/// Frees the parses that all files share. They are small, but each keeps a page of memory in use
/// after the file that it was made for has gone. Those that are needed again are made again.
pub fn forget_parses() {
    BYTES.store(0, Ordering::Relaxed);
    TREES.clear();
}

/// A node of a skeleton's tree.
struct Bone {
    kind: Kind,
    start: Joint,
    end: Joint,
    descendants: u16,
}

/// An offset in a skeleton, and how many cuts lie before it.
#[derive(Clone, Copy)]
struct Joint {
    offset: u16,
    cuts: u16,
}

/// The skeleton of the statement that was last parsed. It is kept for its buffers.
#[derive(Default)]
pub struct Skeleton {
    text: Vec<u8>,
    /// Where each cut ends in the skeleton, and how much longer the statement is up to there.
    cuts: Vec<(usize, isize)>,
}

impl Skeleton {
    /// Like `parser::parse`.
    pub fn parse(&mut self, statement: &str, base: usize, nodes: &mut Vec<Node>) -> bool {
        if self.read(statement.as_bytes()).is_none() {
            return parser::parse(statement, base, nodes);
        }
        if let Some(bones) = TREES.get(&*self.text) {
            self.flesh_out(&bones, base, nodes);
            return true;
        }
        let Some(bones) = self.tree() else { return false };
        self.flesh_out(&bones, base, nodes);
        let size = self.text.len() + size_of_val(&*bones);
        if BYTES.fetch_add(size, Ordering::Relaxed) > MOST_BYTES {
            BYTES.store(size, Ordering::Relaxed);
            TREES.clear();
        }
        TREES.insert(self.text.as_slice().into(), bones);
        true
    }

    /// Fails on a long statement, and on one with a comment or an open string.
    fn read(&mut self, statement: &[u8]) -> Option<()> {
        self.text.clear();
        self.cuts.clear();
        let (mut offset, mut copied) = (0, 0);
        while let Some(&byte) = statement.get(offset) {
            let rest = &statement[offset..];
            let (length, variable) = match byte {
                b';' | b'/' => return None,
                b'"' => {
                    let inside = memchr(b'"', &rest[1..])?;
                    (inside + 2, Some(1..inside + 1))
                }
                _ if is_name_byte(byte) => {
                    let length = rest.iter().take_while(|&&byte| is_name_byte(byte)).count();
                    (length, variable_part(statement, offset, length).map(|start| start..length))
                }
                _ => (1, None),
            };
            if let Some(variable) = variable {
                self.text.extend_from_slice(&statement[copied..offset + variable.start]);
                self.text.push(b'0');
                copied = offset + variable.end;
                self.cuts.push((self.text.len(), copied as isize - self.text.len() as isize));
            }
            offset += length;
            if self.text.len() + offset - copied > LONGEST_SKELETON {
                return None;
            }
        }
        self.text.extend_from_slice(&statement[copied..]);
        Some(())
    }

    fn tree(&self) -> Option<Box<[Bone]>> {
        let joint = |offset: u32| Joint {
            offset: offset as u16,
            cuts: self.cuts.partition_point(|&(end, _)| end <= offset as usize) as u16,
        };
        let bone = |node: &Node| Bone {
            kind: node.kind,
            start: joint(node.span.start),
            end: joint(node.span.end),
            descendants: node.descendants as u16,
        };
        let mut nodes = Vec::new();
        if !parser::parse(str::from_utf8(&self.text).ok()?, 0, &mut nodes) {
            return None;
        }
        Some(nodes.iter().map(bone).collect())
    }

    fn flesh_out(&self, bones: &[Bone], base: usize, nodes: &mut Vec<Node>) {
        let place = |Joint { offset, cuts }| {
            let longer = self.cuts[..usize::from(cuts)].last().map_or(0, |&(_, longer)| longer);
            (base + usize::from(offset)).saturating_add_signed(longer)
        };
        nodes.extend(bones.iter().map(|bone| Node {
            kind: bone.kind,
            span: Span::new(place(bone.start), place(bone.end)),
            descendants: bone.descendants.into(),
        }));
    }
}

/// From where on a run of name bytes could as well be `0`, if it is a number, a name or a label.
fn variable_part(statement: &[u8], start: usize, length: usize) -> Option<usize> {
    let run = &statement[start..start + length];
    let is_name = |text: &[u8]| text.first().is_some_and(|first| !first.is_ascii_digit());
    match (&statement[..start], run) {
        _ if run.iter().all(u8::is_ascii_digit) => Some(0),
        ([.., b'%' | b'@'], _) => is_name(run).then_some(0),
        ([], _) if statement[length..] == *b":" => Some(0),
        ([] | [.., b'('], [b'$', name @ ..]) if !statement[start + length..].starts_with(b":") => {
            is_name(name).then_some(1)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STATEMENTS: &[&str] = &[
        r#"%"a b" = tail call noundef i32 (ptr, ...) @"\01é"(ptr align 16 %x.y, i64 -12) #10, !dbg !77"#,
        r#"@s = private constant <{ [12 x i8], double }> <{ [12 x i8] c"", double 1.5e+10 }>, comdat($s)"#,
        r#"! 12 = distinct !DILocation(line: 120, name: "a;b", flags: DIFlagA | 32, scope: !{!"x", null})"#,
        "%12 = phi %struct.S* [ %3, %bb.1 ], [ null, %\"4\" ]",
        "$_Z1f = comdat any",
        "for.body:",
        "store float 0x3FF0, ptr %p ; u0x10",
    ];

    #[test]
    fn statements_that_differ_in_names_and_numbers_share_a_skeleton() {
        let mut skeleton = Skeleton::default();
        skeleton.read(br#"%sum = add i32 %"a b", 42, !dbg !17"#).unwrap();
        assert_eq!(skeleton.text, br#"%0 = add i32 %"0", 0, !dbg !0"#);
    }

    #[test]
    fn a_skeleton_parses_exactly_as_its_statement_does() {
        let pieces = ["", "0", "17", "x", "%", "@", "$", "\"", ":", " ", "-", ".", "(", "!", "\\"];
        let mut valid = 0;
        for seed in 0..testkit::cases(20_000) {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut text = rng.choice(STATEMENTS).unwrap().to_string();
            for _ in 0..rng.u8(..3) {
                let start = rng.usize(..text.len());
                let range = start..(start + rng.usize(..2));
                if text.get(range.clone()).is_some() {
                    text.replace_range(range, rng.choice(pieces).unwrap());
                }
            }
            let (mut direct, mut fleshed) = (Vec::new(), Vec::new());
            let parses = parser::parse(&text, 5, &mut direct);
            assert_eq!(Skeleton::default().parse(&text, 5, &mut fleshed), parses, "{text}");
            assert_eq!(fleshed, direct, "{text}");
            valid += u64::from(parses);
        }
        assert!(valid * 3 > testkit::cases(20_000));
    }
}
