//! Array and Hash literals.

use crate::emit::append;
use crate::registers::Dest;
use crate::scope::{Compiler, Scope};
use boule_bytecode::{Insn, Literal, NameId, Operation, Reg};
use ruby_prism::{AssocNode, KeywordHashNode, Node, NodeList};

/// The most registers that a literal fills at once.
const CHUNK: usize = 128;
const SYMBOL_HASH_KEYS: usize = 8;

/// The elements of a long Array literal that has only small Integers and nils.
fn table_of(elements: &[Node<'_>]) -> Option<Vec<Option<i32>>> {
    let element = |node: &Node<'_>| match node {
        Node::NilNode { .. } => Some(None),
        _ => node.as_integer_node()?.value().try_into().ok().map(Some),
    };
    (elements.len() > CHUNK / 2).then(|| elements.iter().map(element).collect())?
}

/// False for `*list`, and for keywords that are all `**`, which may come to nothing.
fn is_one_element(node: &Node<'_>) -> bool {
    let has_pair = |hash: KeywordHashNode<'_>| hash.elements().iter().any(|element| element.as_assoc_node().is_some());
    node.as_splat_node().is_none() && node.as_keyword_hash_node().is_none_or(has_pair)
}

impl<'pr> Compiler<'pr> {
    /// The operand of `*` or `**`, which is the anonymous parameter if none is written.
    pub fn splatted(&mut self, value: Option<Node<'pr>>, anonymous: &[u8], dest: Dest) {
        match value {
            Some(value) => self.expression(&value, dest),
            None => self.read_local(anonymous, 0, dest),
        }
    }

    fn splat_operand(&mut self, value: Option<Node<'pr>>, anonymous: &[u8]) -> Reg {
        value.as_ref().and_then(|value| self.home_register(value)).unwrap_or_else(|| {
            let reg = self.temporary();
            self.splatted(value, anonymous, Dest::Reg(reg));
            reg
        })
    }

    pub fn array(&mut self, elements: &[Node<'pr>], dest: Dest) {
        let top = self.scope.top;
        if let Some(table) = table_of(elements) {
            let (src, dst) = (self.temporary(), self.result_register(dest));
            self.load(Literal::Table(table), Dest::Reg(src));
            self.emit(Insn::Splat { copy: true, dst, src });
            self.deliver(dst, dest);
            self.scope.top = top;
            return;
        }
        let leading = elements.iter().take(CHUNK).take_while(|node| is_one_element(node)).count();
        let (leading, mut others) = elements.split_at(leading);
        let array = if others.is_empty() { self.result_register(dest) } else { self.scratch(dest) };
        let first = self.scope.top;
        if let Some(splat) = elements.first().and_then(Node::as_splat_node) {
            let src = self.splat_operand(splat.expression(), Scope::REST);
            self.emit(Insn::Splat { copy: true, dst: array, src });
            others = &others[1..];
        } else {
            for element in leading {
                self.push(element);
            }
            self.emit(Insn::NewArray { dst: array, first, count: leading.len() as u16 });
        }
        for element in others {
            self.scope.top = first;
            let insn = match element.as_splat_node() {
                Some(splat) => Insn::ArraySplat { array, src: self.splat_operand(splat.expression(), Scope::REST) },
                None if !is_one_element(element) => {
                    let hash = self.push(element);
                    self.perform(Operation::PushKeywords, &[array, hash], hash);
                    continue;
                }
                None => Insn::ArrayPush { array, src: self.operand(element) },
            };
            self.emit(insn);
        }
        self.deliver(array, dest);
        self.scope.top = top;
    }

    /// The keys, if all are different literal symbols and there are at most `limit`.
    pub fn symbol_keys(&mut self, elements: &NodeList<'pr>, limit: usize) -> Option<Vec<NameId>> {
        let mut keys = Vec::new();
        for element in elements {
            let key = self.symbol(&element.as_assoc_node()?.key().as_symbol_node()?);
            if keys.len() == limit || keys.contains(&key) {
                return None;
            }
            keys.push(key);
        }
        Some(keys)
    }

    pub fn push_values(&mut self, elements: &NodeList<'pr>) {
        for pair in elements.iter().filter_map(|element| element.as_assoc_node()) {
            self.push(&pair.value());
        }
    }

    fn push_pair(&mut self, pair: &AssocNode<'pr>) -> (Reg, Reg) {
        let key = self.temporary();
        self.read_only(&pair.key(), Dest::Reg(key));
        (key, self.push(&pair.value()))
    }

    pub fn hash(&mut self, elements: &NodeList<'pr>, dest: Dest) {
        let top = self.scope.top;
        if let Some(keys) = self.symbol_keys(elements, SYMBOL_HASH_KEYS).filter(|keys| !keys.is_empty()) {
            self.push_values(elements);
            let keys = append(&mut self.scope.unit.key_lists, keys);
            self.produce(dest, |dst| Insn::NewSymbolHash { dst, first: top, keys });
        } else {
            self.general_hash(elements, dest);
        }
        self.scope.top = top;
    }

    fn general_hash(&mut self, elements: &NodeList<'pr>, dest: Dest) {
        let leading: Vec<_> = elements.iter().take(CHUNK / 2).map_while(|element| element.as_assoc_node()).collect();
        let hash = if leading.len() == elements.len() { self.result_register(dest) } else { self.scratch(dest) };
        let first = self.scope.top;
        for pair in &leading {
            self.push_pair(pair);
        }
        self.emit(Insn::NewHash { dst: hash, first, pairs: leading.len() as u16 });
        for element in elements.iter().skip(leading.len()) {
            self.scope.top = first;
            if let Some(pair) = element.as_assoc_node() {
                let (key, value) = self.push_pair(&pair);
                self.emit(Insn::HashInsert { hash, key, value });
            } else if let Some(splat) = element.as_assoc_splat_node() {
                let src = self.splat_operand(splat.value(), Scope::KEYWORD_REST);
                self.emit(Insn::HashSplat { hash, src });
            }
        }
        self.deliver(hash, dest);
    }
}
