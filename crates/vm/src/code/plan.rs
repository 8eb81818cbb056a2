//! Binding worked out ahead of time, for a site's cache and for the JIT.

use super::{CallShape, Code};
use crate::{Symbol, Vm};
use boule_bytecode::Params;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// Methods and lambdas: the count must fit.
    Method,
    /// Procs pad with nil, drop extras and may spread a lone Array.
    Proc,
}

/// Where a parameter's value comes from. Arguments are counted from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Argument(usize),
    /// An optional parameter that was not passed.
    Absent,
    Nil,
    Rest(Range<usize>),
    /// A new Hash of these keywords, each with its argument.
    Keywords(Vec<(Symbol, usize)>),
    /// How many arguments were packed.
    Count(usize),
    /// `...` holds the arguments from this one on.
    Forwarded(usize),
}

impl Vm {
    /// A source for each parameter register, or `None` if binding would fail, read a Hash or spread.
    pub fn plan_binding(&self, code: &Code, shape: CallShape, strictness: Strictness) -> Option<Vec<Source>> {
        let params = &code.unit.params;
        let (given, (least, most)) = (shape.positional_count(), positional_range(params));
        let names = self.keyword_names(shape);
        let keywords = || names.iter().copied().zip(given..);
        if !names.is_empty() && !params.takes_keywords() && !params.forwarding {
            let mut sources = self.plan_binding(code, CallShape::positional(given + 1), strictness)?;
            let last = sources.iter_mut().find(|source| **source == Source::Argument(given))?;
            *last = Source::Keywords(keywords().collect());
            return (!params.refuses_keywords).then_some(sources);
        }
        let fits = match strictness {
            Strictness::Method => (least..=most).contains(&given),
            Strictness::Proc => !(params.spreads && shape == CallShape::positional(1)),
        };
        let keywords_fit = params.forwarding || !shape.has_hash();
        if !fits || !keywords_fit || shape.is_long() {
            return None;
        }
        let argument = |index: usize| if index < given { Source::Argument(index) } else { Source::Nil };
        if params.packs {
            return Some(vec![if given > 1 { Source::Rest(0..given) } else { argument(0) }, Source::Count(given)]);
        }
        let [required, optional, post] = [params.required, params.optional, params.post].map(usize::from);
        let optional_end = required + given.saturating_sub(least).min(optional);
        let rest_end = if params.rest { optional_end.max(given.saturating_sub(post)) } else { optional_end };
        let mut sources: Vec<Source> = (0..optional_end).map(argument).collect();
        sources.resize(required + optional, Source::Absent);
        if params.forwarding {
            sources.push(Source::Forwarded(optional_end));
            return Some(sources);
        }
        sources.extend(params.rest.then_some(Source::Rest(optional_end.min(given)..rest_end.min(given))));
        sources.extend((rest_end..rest_end + post).map(argument));

        for (keyword, name) in params.keywords.iter().zip(&code.keywords) {
            match names.iter().position(|passed| passed == name) {
                Some(index) => sources.push(Source::Argument(given + index)),
                None if keyword.required => return None,
                None => sources.push(Source::Absent),
            }
        }
        let others: Vec<_> = keywords().filter(|(name, _)| !code.keywords.contains(name)).collect();
        let is_accepted = params.keyword_rest || others.is_empty();
        sources.extend(params.keyword_rest.then_some(Source::Keywords(others)));
        is_accepted.then_some(sources)
    }
}

pub(crate) fn positional_range(params: &Params) -> (usize, usize) {
    let least = usize::from(params.required + params.post);
    (least, if params.rest || params.forwarding { usize::MAX } else { least + usize::from(params.optional) })
}
