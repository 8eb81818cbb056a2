//! Fills a call's window and describes it.

use crate::effects::is_inert;
use crate::registers::Dest;
use crate::scope::{Compiler, Scope, Variable};
use boule_bytecode::{BlockArg, CallInfo, CallKind, Insn, Literal, NameId};
use ruby_prism::{ArgumentsNode, Node, NodeList};

/// More positional arguments than this are gathered in an Array and splatted, to keep frames small.
const MAX_POSITIONAL: usize = 255;
const MAX_KEYWORDS: usize = 255;

pub fn argument_list<'pr>(arguments: Option<ArgumentsNode<'pr>>) -> Vec<Node<'pr>> {
    arguments.map_or_else(Vec::new, |arguments| arguments.arguments().iter().collect())
}

/// Whether the argument is exactly one positional value.
pub fn is_plain(argument: &Node) -> bool {
    !matches!(argument, Node::SplatNode { .. } | Node::KeywordHashNode { .. } | Node::ForwardingArgumentsNode { .. })
}

pub fn forwards(arguments: &[Node]) -> bool {
    matches!(arguments.last(), Some(Node::ForwardingArgumentsNode { .. }))
}

fn is_inert_argument(argument: &Node) -> bool {
    match_node!(argument {
        as_keyword_hash_node(hash) => hash.elements().iter().all(|element| is_inert_argument(&element)),
        as_assoc_node(pair) => is_inert(&pair.key()) && is_inert(&pair.value()),
        as_assoc_splat_node(splat) => splat.value().is_none_or(|value| is_inert(&value)),
        as_splat_node(splat) => splat.expression().is_none_or(|value| is_inert(&value)),
        _ => is_inert(argument),
    })
}

impl<'pr> Compiler<'pr> {
    pub fn call_info(&mut self, name: &[u8], kind: CallKind, positional: usize) -> CallInfo {
        CallInfo {
            name: self.name(name),
            kind,
            positional: positional as u16,
            splats: Vec::new(),
            keywords: Vec::new(),
            keyword_splat: false,
            block: BlockArg::None,
        }
    }

    /// Evaluates the arguments into the next temporaries, then the block.
    pub fn push_arguments(&mut self, info: &mut CallInfo, mut arguments: &[Node<'pr>], block: Option<Node<'pr>>) {
        let block_is_inert = block.as_ref().is_none_or(is_inert);
        let last_effect = arguments.iter().rposition(|argument| !is_inert_argument(argument));
        if forwards(arguments) {
            info.block = BlockArg::Inherited;
            arguments = &arguments[..arguments.len() - 1];
        }
        let keywords = arguments.last().and_then(Node::as_keyword_hash_node);
        let positional = &arguments[..arguments.len() - usize::from(keywords.is_some())];
        if positional.len() > MAX_POSITIONAL {
            let array = self.temporary();
            self.array(positional, Dest::Reg(array));
            (info.positional, info.splats) = (1, vec![0]);
        } else {
            info.positional = positional.len() as u16;
            for (index, argument) in positional.iter().enumerate() {
                let reg = self.temporary();
                let Some(splat) = argument.as_splat_node() else {
                    self.expression(argument, Dest::Reg(reg));
                    continue;
                };
                info.splats.push(index as u16);
                self.splatted(splat.expression(), Scope::REST, Dest::Reg(reg));
                if !block_is_inert || last_effect > Some(index) {
                    self.emit(Insn::Splat { copy: true, dst: reg, src: reg });
                }
            }
        }
        if let Some(keywords) = keywords {
            info.keywords = self.push_keywords(&keywords.elements(), block_is_inert);
            info.keyword_splat = info.keywords.is_empty();
        }
        if let Some(block) = block {
            info.block = self.block_argument(&block);
        }
    }

    /// Gives the keywords' names, or none if they are passed as one splat.
    fn push_keywords(&mut self, elements: &NodeList<'pr>, block_is_inert: bool) -> Vec<NameId> {
        if let Some(keys) = self.symbol_keys(elements, MAX_KEYWORDS) {
            self.push_values(elements);
            return keys;
        }
        let hash = Dest::Reg(self.temporary());
        match elements.first().and_then(|first| first.as_assoc_splat_node()) {
            Some(splat) if elements.len() == 1 && block_is_inert => {
                self.splatted(splat.value(), Scope::KEYWORD_REST, hash);
            }
            _ => self.hash(elements, hash),
        }
        Vec::new()
    }

    pub fn block_argument(&mut self, node: &Node<'pr>) -> BlockArg {
        if let Some(block) = node.as_block_node() {
            return BlockArg::Literal(self.block(&block));
        }
        let Some(value) = node.as_block_argument_node().and_then(|argument| argument.expression()) else {
            return self
                .find_variable(Scope::BLOCK, 0)
                .map_or(BlockArg::Inherited, |block| BlockArg::Given(block.depth));
        };
        let read = value.as_local_variable_read_node();
        match read.and_then(|read| self.find_variable(read.name().as_slice(), read.depth())) {
            Some(variable) if self.is_lazy_block(variable) => BlockArg::Given(variable.depth),
            _ => BlockArg::Value(self.operand(&value)),
        }
    }

    /// Pushes the current values of the parameters of the method `depth` scopes out, for a bare `super`.
    pub fn push_parameters(&mut self, info: &mut CallInfo, depth: u16) {
        let params = self.scope_at(depth).unit.params.clone();
        let names: Vec<_> = params.keywords.iter().map(|keyword| keyword.name).collect();
        let push = |this: &mut Self, reg: usize| {
            let dst = this.temporary();
            this.read_variable(Variable { reg: reg as u16, depth }, Dest::Reg(dst));
            dst
        };
        let first_keyword = params.first_keyword();
        info.positional = first_keyword as u16 - 1;
        info.splats.extend(params.rest.then_some(params.required + params.optional));
        for reg in 1..first_keyword {
            push(self, reg);
        }
        if !params.keyword_rest && names.len() <= MAX_KEYWORDS {
            for index in 0..names.len() {
                push(self, first_keyword + index);
            }
            info.keywords = names;
            return;
        }
        info.keyword_splat = true;
        if names.is_empty() {
            push(self, first_keyword);
            return;
        }
        let hash = self.temporary();
        self.emit(Insn::NewHash { dst: hash, first: hash, pairs: 0 });
        if params.keyword_rest {
            let src = push(self, first_keyword + names.len());
            self.emit(Insn::HashSplat { hash, src });
        }
        for (index, name) in names.into_iter().enumerate() {
            let key = self.push_literal(Literal::Symbol(name));
            let value = push(self, first_keyword + index);
            self.emit(Insn::HashInsert { hash, key, value });
            self.scope.top = key;
        }
    }
}
