//! The line that defines or declares a function.

use super::printer::Printer;
use crate::ir::{CallingConvention, Function, Linkage, Qualifier, Value};
use crate::source::Symbol;

impl Printer<'_> {
    /// `define …`, without the `{`. The parameters have the names of the printer's body.
    pub fn definition(&self, function: &Function) -> String {
        format!("define{}{}", self.header(function), self.header_attachments(function))
    }

    pub fn declaration(&self, function: &Function) -> String {
        format!("declare{}{}", self.header_attachments(function), self.header(function))
    }

    fn header_attachments(&self, function: &Function) -> String {
        let attachments = function.global.attachments.iter();
        attachments.map(|attachment| format!(" {}", self.attachment(attachment))).collect()
    }

    /// Each part has a space before it.
    fn header(&self, function: &Function) -> String {
        let global = &function.global;
        let (mut before, mut after) = (String::new(), String::new());
        if global.linkage != Linkage::External {
            before += &format!(" {}", global.linkage);
        }
        for qualifier in global.qualifiers.iter().map(|qualifier| qualifier.value) {
            match qualifier {
                Qualifier::Linkage => {}
                Qualifier::UnnamedAddr | Qualifier::LocalUnnamedAddr => {
                    after += &format!(" {qualifier}");
                }
                _ => before += &format!(" {qualifier}"),
            }
        }
        if function.convention != CallingConvention::C {
            before += &format!(" {}", function.convention);
        }
        before += &self.attributes(&function.result_attributes);
        if global.address_space != self.dialect.program_address_space {
            after += &format!(" addrspace({})", global.address_space);
        }
        after += &self.attributes(&function.attributes);
        let result = match self.spellings.result {
            Some(text) => text.to_string(),
            None => self.dialect.spell(function.result),
        };
        let (parameters, clauses) = (self.parameters(function), self.clauses(function));
        format!("{before} {result} @{}({parameters}){after}{clauses}", global.name)
    }

    fn parameters(&self, function: &Function) -> String {
        let mut arguments = self.body.arguments.keys().map(Value::Argument);
        let mut parameters = Vec::new();
        for (index, parameter) in function.parameters.iter().enumerate() {
            let ty = match self.spellings.parameters.get(index) {
                Some(text) => text.to_string(),
                None => self.dialect.spell(parameter.ty),
            };
            let name = arguments.next().map(|argument| format!(" {}", self.value(argument)));
            parameters
                .push(ty + &self.attributes(&parameter.attributes) + &name.unwrap_or_default());
        }
        parameters.extend(function.variadic.then(|| "...".to_owned()));
        parameters.join(", ")
    }

    fn clauses(&self, function: &Function) -> String {
        let global = &function.global;
        let mut clauses = Vec::new();
        clauses.extend(global.section.map(|section| format!(" section \"{}\"", section.value)));
        clauses.extend(global.partition.map(|partition| format!(" partition \"{partition}\"")));
        clauses.extend(global.comdat.map(|it| format!(" comdat({})", Symbol::Comdat(it.value))));
        clauses.extend(global.align.map(|align| format!(" align {}", align.value)));
        clauses.extend(function.gc.map(|gc| format!(" gc \"{}\"", gc.value)));
        for (word, constant) in [
            ("prefix", &function.prefix),
            ("prologue", &function.prologue),
            ("personality", &function.personality),
        ] {
            if let Some(constant) = constant {
                clauses.push(format!(" {word} {}", self.typed_constant(&constant.value)));
            }
        }
        clauses.concat()
    }
}
