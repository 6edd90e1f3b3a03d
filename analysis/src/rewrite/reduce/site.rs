//! The function that a reduction is asked for, and the place in it.

use crate::ir::{BlockId, Body, Function, InstId, ItemId};
use crate::rewrite::request::{Offer, Refusal, Request};
use crate::source::{Name, Span};

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub item: ItemId,
    pub function: &'a Function,
    pub span: Span,
}

impl<'a> Site<'a> {
    pub fn of(request: &Request<'a>) -> Result<Site<'a>, Refusal> {
        let Some((item, span)) = request.place() else {
            return Err(Refusal::because("a reduction needs a place"));
        };
        let module = request.module();
        let function = module.entity(item).function().filter(|it| it.span.meets(span));
        let function = function.ok_or_else(|| Refusal::because("there is no function there"))?;
        if request.verified.is_broken(item) {
            return Err(Refusal::because("the code there has an error; repair that first"));
        }
        Ok(Site { item, function, span })
    }

    pub fn name(&self) -> Name {
        self.function.global.name
    }

    pub fn body(&self) -> Result<&'a Body, Refusal> {
        self.function.body.as_ref().ok_or_else(|| Refusal::because("the function has no body"))
    }

    pub fn is_in_header(&self) -> bool {
        self.function.header_span.meets(self.span)
    }

    pub fn instruction(&self) -> Option<InstId> {
        let body = self.function.body.as_ref()?;
        body.instructions.keys().find(|&id| body[id].span.meets(self.span))
    }

    /// The lines between two blocks belong to the second.
    pub fn block(&self) -> Result<BlockId, Refusal> {
        let body = self.body()?;
        let block = body.blocks.keys().find(|&block| self.span.start <= body[block].span.end);
        block.ok_or_else(|| Refusal::because("there is no block there"))
    }
}

pub fn offer(request: &Request<'_>, title: String) -> Vec<Offer> {
    vec![Offer::new(format!("{title} (changes behaviour)"), request.scope)]
}
