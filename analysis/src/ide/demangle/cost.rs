//! Whether a C++ symbol is safe to give to `cpp_demangle`.
//!
//! That parser backtracks and cannot be stopped. It reads some nested parts two or three times, so
//! a symbol of 100 bytes can take hours, and real symbols nest too deep for a limit on depth to
//! help. This walks the Itanium grammar once, without backtracking, and adds up how often each part
//! may be read.

/// The parser takes about a tenth of a second for this many.
const MOST_STEPS: u64 = 1 << 20;
/// The parser refuses to go deeper.
const DEEPEST: u32 = 96;

/// How often the parser may read what is inside each construct.
const IN_BRACKETS: u64 = 2;
const IN_EXPRESSION: u64 = 3;
const IN_OPERATOR: u64 = 4;

/// False too for a symbol that is malformed, since failing is what makes the parser backtrack.
pub fn is_affordable(symbol: &str) -> bool {
    let Some(rest) = symbol.trim_start_matches('_').strip_prefix('Z') else { return false };
    let mut walk = Walk { rest: rest.as_bytes(), readings: 1, steps: 0, depth: 0 };
    walk.encoding().is_some()
        && (matches!(walk.rest, [] | [b'.', ..]) || walk.rest.starts_with(b"_block_invoke"))
}

struct Walk<'a> {
    rest: &'a [u8],
    /// How often the parser may read the present place.
    readings: u64,
    steps: u64,
    depth: u32,
}

/// Skips one production. It fails on a malformed one, or when the steps run out.
type Production<'a> = fn(&mut Walk<'a>) -> Option<()>;

impl<'a> Walk<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix.as_bytes()) else { return false };
        self.rest = rest;
        true
    }

    /// Skips the first that fits of some codes, which spaces separate.
    fn eat_any(&mut self, codes: &str) -> bool {
        codes.split(' ').any(|code| self.eat(code))
    }

    fn expect(&mut self, prefix: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(prefix.as_bytes())?;
        Some(())
    }

    fn skip(&mut self, count: usize) -> Option<()> {
        self.rest = self.rest.get(count..)?;
        Some(())
    }

    fn take_while(&mut self, is_taken: fn(&u8) -> bool) -> &'a [u8] {
        let length = self.rest.iter().take_while(|byte| is_taken(byte)).count();
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn inside(&mut self, readings: u64, production: Production<'a>) -> Option<()> {
        self.readings *= readings;
        self.steps += self.readings;
        self.depth += 1;
        if self.steps > MOST_STEPS || self.depth > DEEPEST {
            return None;
        }
        production(self)?;
        self.depth -= 1;
        self.readings /= readings;
        Some(())
    }

    fn list(&mut self, production: Production<'a>, end: &str) -> Option<()> {
        while !self.eat(end) {
            self.inside(1, production)?;
        }
        Some(())
    }

    /// An index or an offset, which `_` ends.
    fn index(&mut self) -> Option<()> {
        self.take_while(u8::is_ascii_alphanumeric);
        self.expect("_")
    }

    fn identifier(&mut self) -> Option<()> {
        let length = str::from_utf8(self.take_while(u8::is_ascii_digit)).ok()?.parse().ok()?;
        self.skip(length)
    }

    fn discriminator(&mut self) -> Option<()> {
        match self.rest {
            [b'_', b'0'..=b'9', ..] => self.skip(2),
            [b'_', b'_', ..] => self.skip(2).and_then(|()| self.index()),
            _ => Some(()),
        }
    }

    fn encoding(&mut self) -> Option<()> {
        if self.eat_any("TV TT TI TS TF TA") {
            self.inside(1, Self::argument)
        } else if self.eat("TC") {
            self.ty()?;
            self.index()?;
            self.ty()
        } else if self.eat_any("TH TW GV") {
            self.name()
        } else if self.eat("GR") {
            self.name()?;
            self.take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
            Some(())
        } else if self.eat_any("GTt GTn GA") {
            self.inside(1, Self::encoding)
        } else if self.eat_any("Tc T") {
            self.thunk()
        } else {
            self.name()?;
            while !matches!(self.rest, [] | [b'E' | b'.' | b'_', ..]) {
                self.inside(1, Self::argument)?;
            }
            Some(())
        }
    }

    fn thunk(&mut self) -> Option<()> {
        while matches!(self.rest, [b'h' | b'v', ..]) {
            if self.eat("v") {
                self.index()?;
            }
            self.index()?;
        }
        self.inside(1, Self::encoding)
    }

    fn name(&mut self) -> Option<()> {
        if self.eat("N") {
            self.take_while(|byte| b"rVKROH".contains(byte));
            self.list(Self::component, "E")
        } else if self.eat("Z") {
            self.inside(IN_BRACKETS, Self::local_name)
        } else {
            self.eat("St");
            self.component()?;
            self.optional_arguments()
        }
    }

    fn local_name(&mut self) -> Option<()> {
        self.encoding()?;
        self.expect("E")?;
        if matches!(self.rest, [b'd', b'_' | b'0'..=b'9', ..]) {
            self.index()?;
        }
        if !self.eat("s") {
            self.name()?;
        }
        self.discriminator()
    }

    /// One step of a qualified name, with its ABI tags.
    fn component(&mut self) -> Option<()> {
        if self.eat_any("cv CI1 CI2 CI3 CI4 CI5") {
            self.inside(IN_OPERATOR, Self::ty)?;
        } else if self.eat("Ul") {
            self.inside(IN_BRACKETS, |walk| walk.list(Self::argument, "E"))?;
            self.index()?;
        } else if self.eat_any("Dt DT") {
            self.list(Self::expression, "E")?;
        } else if self.eat("DC") {
            self.list(Self::identifier, "E")?;
        } else if self.eat("L") {
            self.internal_component()?;
        } else {
            self.plain_component()?;
        }
        while self.eat("B") {
            self.identifier()?;
        }
        Some(())
    }

    fn internal_component(&mut self) -> Option<()> {
        self.inside(1, Self::component)?;
        self.discriminator()
    }

    fn plain_component(&mut self) -> Option<()> {
        match self.rest {
            [b'0'..=b'9', ..] => self.identifier(),
            [b'I', ..] => self.optional_arguments(),
            [b'M' | b'F', ..] => self.skip(1),
            [b'l', b'i', ..] | [b'v', b'0'..=b'9', ..] => {
                self.skip(2)?;
                self.identifier()
            }
            [b'S' | b'a'..=b'z', b'a'..=b'z', ..]
            | [b'a'..=b'z', b'A'..=b'Z', ..]
            | [b'C' | b'D', b'0'..=b'9', ..] => self.skip(2),
            [b'S' | b'T', ..] | [b'U', b't', ..] => self.index(),
            _ => None,
        }
    }

    fn optional_arguments(&mut self) -> Option<()> {
        if !self.eat("I") {
            return Some(());
        }
        self.inside(IN_BRACKETS, |walk| walk.list(Self::argument, "E"))
    }

    /// A template's argument. The declaration of a parameter, and a constraint, count as one too.
    fn argument(&mut self) -> Option<()> {
        if self.eat_any("J I Tt") {
            self.list(Self::argument, "E")
        } else if self.eat("X") {
            self.list(Self::expression, "E")
        } else if self.rest.starts_with(b"L") || self.eat("Q") {
            self.expression()
        } else if self.eat_any("Ty Tn Tp Tk") {
            Some(())
        } else {
            self.ty()
        }
    }

    fn ty(&mut self) -> Option<()> {
        self.inside(1, |walk| match walk.rest {
            [b'r' | b'V' | b'K' | b'P' | b'R' | b'O' | b'C' | b'G', ..] => {
                walk.skip(1)?;
                walk.ty()
            }
            [b'u', ..] | [b'U', b'0'..=b'9', ..] => walk.vendor_type(),
            [b'a'..=b'z', ..] => walk.skip(1),
            [b'F', ..] => walk.function_type(),
            [b'A', ..] => {
                walk.skip(1)?;
                walk.dimension()?;
                walk.ty()
            }
            [b'M', ..] => {
                walk.skip(1)?;
                walk.ty()?;
                walk.ty()
            }
            [b'D', ..] => walk.extended_type(),
            _ => {
                walk.eat_any("Ts Tu Te");
                walk.name()
            }
        })
    }

    fn vendor_type(&mut self) -> Option<()> {
        let is_qualifier = self.rest.starts_with(b"U");
        self.skip(1)?;
        self.identifier()?;
        self.optional_arguments()?;
        if is_qualifier { self.ty() } else { Some(()) }
    }

    fn function_type(&mut self) -> Option<()> {
        self.eat_any("FY F");
        while !self.eat_any("E RE OE") {
            self.ty()?;
        }
        Some(())
    }

    fn dimension(&mut self) -> Option<()> {
        if self.take_while(u8::is_ascii_digit).is_empty() && !self.rest.starts_with(b"_") {
            self.expression()?;
        }
        self.expect("_")
    }

    fn extended_type(&mut self) -> Option<()> {
        if self.eat_any("Dp Do Dx DS") {
            self.ty()
        } else if self.eat_any("Dt DT") {
            self.list(Self::expression, "E")
        } else if self.eat("DO") {
            self.list(Self::expression, "E")?;
            self.ty()
        } else if self.eat("Dw") {
            self.list(Self::ty, "E")?;
            self.ty()
        } else if self.eat_any("Dv_ Dv") {
            self.dimension()?;
            self.ty()
        } else if self.eat_any("DB DU") {
            self.dimension()
        } else if self.eat_any("DF DA DR") {
            self.take_while(u8::is_ascii_digit);
            self.skip(1)
        } else if self.eat_any("Dk DK") {
            self.name()
        } else {
            self.skip(2)
        }
    }

    fn expression(&mut self) -> Option<()> {
        self.inside(IN_EXPRESSION, |walk| {
            walk.eat("gs");
            if walk.eat_any("L_Z LZ") {
                walk.encoding()?;
                walk.expect("E")
            } else if walk.eat("L") {
                walk.ty()?;
                walk.take_while(|byte| *byte != b'E');
                walk.expect("E")
            } else if walk.eat("sr") {
                walk.qualified_member()
            } else {
                match walk.rest {
                    [b'f', b'p', b'T', ..] => walk.skip(3),
                    [b'f', b'p', ..] | [b'f', b'L', b'0'..=b'9', ..] => walk.index(),
                    [b'T' | b'0'..=b'9', ..] | [b'o' | b'd', b'n', ..] => walk.member(),
                    _ => walk.operation(),
                }
            }
        })
    }

    fn qualified_member(&mut self) -> Option<()> {
        if !matches!(self.rest, [b'0'..=b'9', ..]) {
            self.ty()?;
            return self.member();
        }
        self.list(Self::member, "E")?;
        self.member()
    }

    fn member(&mut self) -> Option<()> {
        if self.eat("dn") {
            return self.ty();
        }
        self.eat("on");
        self.component()?;
        self.optional_arguments()
    }

    fn operation(&mut self) -> Option<()> {
        if self.eat_any("cl il") {
            self.list(Self::expression, "E")
        } else if self.eat("tl") {
            self.ty()?;
            self.list(Self::expression, "E")
        } else if self.eat_any("cv dc sc cc rc") {
            self.ty()?;
            if self.eat("_") { self.list(Self::expression, "E") } else { self.expression() }
        } else if self.eat_any("nw na") {
            self.list(Self::expression, "_")?;
            self.ty()?;
            self.eat_any("pi il");
            self.list(Self::expression, "E")
        } else if self.eat_any("ti st at") {
            self.ty()
        } else if self.eat("sP") {
            self.list(Self::argument, "E")
        } else if self.eat("u") {
            self.identifier()?;
            self.list(Self::argument, "E")
        } else {
            let operands = self.operator()?;
            (0..operands).try_for_each(|_| self.expression())
        }
    }

    /// Gives the number of its operands.
    fn operator(&mut self) -> Option<usize> {
        if self.eat("tr") {
            return Some(0);
        }
        if self.eat_any("pp_ mm_ pp mm ps ng ad de co nt dl da sz az te nx sZ sp tw aw") {
            return Some(1);
        }
        if self.eat_any("qu dX") {
            return Some(3);
        }
        // A fold names a binary operator next.
        let is_unary_fold = self.eat_any("fl fr");
        self.eat_any("fL fR");
        self.skip(2)?;
        Some(if is_unary_fold { 1 } else { 2 })
    }
}
