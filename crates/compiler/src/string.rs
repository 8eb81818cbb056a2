//! Strings, regexps and backquotes, with and without interpolation.

use crate::emit::append;
use crate::registers::Dest;
use crate::scope::Compiler;
use boule_bytecode::{CallInfo, CallKind, Insn, Literal, Operation, Reg, SpecialVariable, Text};
use ruby_prism::{MatchWriteNode, Node, NodeList, StringNode};
use ruby_prism_sys::pm_regular_expression_flags as RegexpFlag;

/// The most parts that one instruction joins.
const CHUNK: Reg = 32;
const FIXED_ENCODING: u32 = 16;
const BINARY: &str = "ASCII-8BIT";

enum Part<'pr> {
    Text(Text),
    Code(Node<'pr>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mutability {
    Frozen,
    /// No magic comment or option has said which it is.
    Chilled,
    Mutable,
}

impl Mutability {
    fn of(is_frozen: bool, is_mutable: bool) -> Self {
        match (is_frozen, is_mutable) {
            (true, _) => Self::Frozen,
            (_, true) => Self::Mutable,
            _ => Self::Chilled,
        }
    }
}

fn has(flags: u16, flag: RegexpFlag) -> bool {
    flags & flag as u16 != 0
}

/// The bits of `Regexp#options`, and an empty source in the encoding that a flag asks for.
fn regexp_options(flags: u16) -> (u32, Option<Text>) {
    use RegexpFlag::*;
    let bits = [
        (PM_REGULAR_EXPRESSION_FLAGS_IGNORE_CASE, 1),
        (PM_REGULAR_EXPRESSION_FLAGS_EXTENDED, 2),
        (PM_REGULAR_EXPRESSION_FLAGS_MULTI_LINE, 4),
        (PM_REGULAR_EXPRESSION_FLAGS_ASCII_8BIT, 32),
    ];
    let encodings = [
        (PM_REGULAR_EXPRESSION_FLAGS_EUC_JP, Some("EUC-JP")),
        (PM_REGULAR_EXPRESSION_FLAGS_WINDOWS_31J, Some("Windows-31J")),
        (PM_REGULAR_EXPRESSION_FLAGS_UTF_8, None),
    ];
    let options = bits.into_iter().filter(|&(flag, _)| has(flags, flag)).map(|(_, bit)| bit).sum();
    match encodings.into_iter().find(|&(flag, _)| has(flags, flag)) {
        Some((_, name)) => (options | FIXED_ENCODING, Some(Text { bytes: Vec::new(), encoding: name.map(Into::into) })),
        None => (options, None),
    }
}

/// The escapes in a part of a regexp are in the encoding that its flag asks for.
fn read_as_fixed(part: &mut Text, fixed: Option<&Text>) {
    if let Some(fixed) = fixed.filter(|_| part.bytes.is_ascii()) {
        part.encoding.clone_from(&fixed.encoding);
    }
}

impl<'pr> Compiler<'pr> {
    pub fn text(&self, bytes: &[u8], forced_utf8: bool, forced_binary: bool) -> Text {
        let encoding = if forced_binary { Some(BINARY.into()) } else { self.encoding.clone().filter(|_| !forced_utf8) };
        Text { bytes: bytes.to_vec(), encoding }
    }

    pub fn string_text(&self, node: &StringNode<'pr>) -> Text {
        self.text(node.unescaped(), node.is_forced_utf8_encoding(), node.is_forced_binary_encoding())
    }

    pub fn regexp(&mut self, source: &[u8], flags: u16) -> Literal {
        let (options, fixed) = regexp_options(flags);
        if self.encoding.is_none() && str::from_utf8(source).is_err() {
            self.fail("invalid multibyte char (UTF-8)");
        }
        let binary = has(flags, RegexpFlag::PM_REGULAR_EXPRESSION_FLAGS_FORCED_BINARY_ENCODING);
        let source = match fixed {
            Some(empty) => Text { bytes: source.to_vec(), ..empty },
            None => self.text(source, false, binary),
        };
        Literal::Regexp { source, options }
    }

    /// Compiles an expression whose value is only looked at, so that a String literal needs no copy.
    pub fn read_only(&mut self, node: &Node<'pr>, dest: Dest) {
        match node.as_string_node() {
            Some(string) => self.string(self.string_text(&string), true, dest),
            None => self.expression(node, dest),
        }
    }

    pub fn string(&mut self, text: Text, frozen: bool, dest: Dest) {
        self.string_as(text, if frozen { Mutability::Frozen } else { Mutability::Mutable }, dest);
    }

    fn string_as(&mut self, text: Text, mutability: Mutability, dest: Dest) {
        if mutability == Mutability::Frozen || dest == Dest::Drop {
            return self.load(Literal::String(text), dest);
        }
        let literal = append(&mut self.scope.unit.literals, Literal::String(text));
        let chilled = mutability == Mutability::Chilled && !self.options.is_core;
        self.produce(dest, |dst| Insn::NewString { chilled, dst, literal });
    }

    /// For `--debug-frozen-string-literal`: a String of its own, which knows its line.
    fn placed_string(&mut self, node: &StringNode<'pr>, dest: Dest) {
        let (string, mutability) =
            (self.temporary(), if node.is_frozen() { Mutability::Mutable } else { Mutability::Chilled });
        self.string_as(self.string_text(node), mutability, Dest::Reg(string));
        let is_frozen = self.push_literal(Literal::Bool(node.is_frozen()));
        let info = CallInfo { name: self.hidden_name(b"__place_literal"), ..self.call_info(b"", CallKind::Public, 1) };
        self.send_with(info, string, &[is_frozen], dest);
    }

    pub fn text_value(&mut self, node: &Node<'pr>, dest: Dest) -> bool {
        match_node!(node {
            as_string_node(n) => if self.options.places_literals && !n.is_mutable() {
                self.placed_string(&n, dest)
            } else {
                self.string_as(self.string_text(&n), Mutability::of(n.is_frozen(), n.is_mutable()), dest)
            },
            as_source_file_node(n) => {
                let path = self.text(n.filepath(), true, false);
                self.string_as(path, Mutability::of(n.is_frozen(), n.is_mutable()), dest)
            },
            as_interpolated_string_node(n) => {
                self.interpolate(&n.parts(), Mutability::of(n.is_frozen(), n.is_mutable()), dest)
            },
            as_embedded_statements_node(n) => self.statements(n.statements(), dest),
            as_embedded_variable_node(n) => self.expression(&n.variable(), dest),
            as_interpolated_symbol_node(n) => {
                let string = self.push_interpolation(&n.parts());
                self.produce_operation(Operation::ToSymbol, &[string], dest);
            },
            as_x_string_node(n) => {
                let text = self.text(n.unescaped(), n.is_forced_utf8_encoding(), n.is_forced_binary_encoding());
                let command = self.push_literal(Literal::String(text));
                self.send_as(CallKind::Function, 0, b"`", &[command], dest);
            },
            as_interpolated_x_string_node(n) => {
                let command = self.push_interpolation(&n.parts());
                self.send_as(CallKind::Function, 0, b"`", &[command], dest);
            },
            as_interpolated_regular_expression_node(n) => self.dynamic_regexp(node, &n.parts(), n.flags(), dest),
            as_match_last_line_node(n) => {
                let literal = self.regexp(n.unescaped(), n.flags());
                let regexp = self.push_literal(literal);
                self.match_last_line(regexp, dest);
            },
            as_interpolated_match_last_line_node(n) => {
                let regexp = self.temporary();
                self.dynamic_regexp(node, &n.parts(), n.flags(), Dest::Reg(regexp));
                self.match_last_line(regexp, dest);
            },
            _ => return false,
        });
        true
    }

    fn match_last_line(&mut self, regexp: Reg, dest: Dest) {
        let line = self.temporary();
        self.read_special(SpecialVariable::LastLine, Dest::Reg(line));
        self.send(regexp, b"=~", &[line], dest);
    }

    fn dynamic_regexp(&mut self, node: &Node<'pr>, parts: &NodeList<'pr>, flags: u16, dest: Dest) {
        let build = |this: &mut Self, dest| {
            let (options, fixed) = regexp_options(flags);
            this.note_regexp_parts(parts, options, fixed.as_ref());
            let mut gathered = Vec::new();
            this.gather_parts(parts, &mut gathered);
            for part in &mut gathered {
                if let Part::Text(text) = part {
                    read_as_fixed(text, fixed.as_ref());
                }
            }
            let mut operands: Vec<Reg> =
                fixed.map(|empty| this.push_literal(Literal::String(empty))).into_iter().collect();
            operands.extend(this.push_parts(gathered, false));
            this.produce_operation(Operation::NewRegexp { options }, &operands, dest);
        };
        if has(flags, RegexpFlag::PM_REGULAR_EXPRESSION_FLAGS_ONCE) {
            self.once(node, dest, |this| build(this, Dest::Return));
        } else {
            build(self, dest);
        }
    }

    /// Lists the literal Strings among a regexp's parts, for the runtime to check.
    fn note_regexp_parts(&mut self, parts: &NodeList<'pr>, options: u32, fixed: Option<&Text>) {
        for part in parts {
            let embedded = part.as_embedded_statements_node().and_then(|embedded| embedded.statements());
            let only = embedded.map(|code| code.body()).filter(|body| body.len() == 1).and_then(|body| body.first());
            let Some(string) = only.unwrap_or(part).as_string_node() else { continue };
            let mut source = self.string_text(&string);
            read_as_fixed(&mut source, fixed);
            self.regexps.push(crate::RegexpLiteral { source, options, line: self.line, is_part: true });
        }
    }

    fn push_interpolation(&mut self, parts: &NodeList<'pr>) -> Reg {
        let string = self.temporary();
        self.interpolate(parts, Mutability::Frozen, Dest::Reg(string));
        self.scope.top = string + 1;
        string
    }

    /// Flattens adjacent literals, and joins the texts that touch.
    fn gather_parts(&self, nodes: &NodeList<'pr>, parts: &mut Vec<Part<'pr>>) {
        for node in nodes {
            match_node!(node {
                as_interpolated_string_node(nested) => self.gather_parts(&nested.parts(), parts),
                as_string_node(string) => {
                    let text = self.string_text(&string);
                    match parts.last_mut() {
                        Some(Part::Text(last)) if last.encoding == text.encoding => last.bytes.extend(text.bytes),
                        _ => parts.push(Part::Text(text)),
                    }
                },
                _ => parts.push(Part::Code(node)),
            });
        }
    }

    /// `mutability` matters only if there turns out to be nothing to interpolate.
    fn interpolate(&mut self, nodes: &NodeList<'pr>, mutability: Mutability, dest: Dest) {
        let mut parts = Vec::new();
        self.gather_parts(nodes, &mut parts);
        if let [Part::Text(text)] = &mut parts[..] {
            return self.string_as(std::mem::take(text), mutability, dest);
        }
        // The core library stands in for C, which chooses its encodings.
        let follows_parts = !self.options.is_core && leads_with_code(nodes);
        let held = self.push_parts(parts, follows_parts);
        let (first, count) = (held.start, held.end - held.start);
        self.produce(dest, |dst| Insn::Interpolate { follows_parts, dst, first, count });
    }

    /// Puts the parts in consecutive temporaries. Very many are joined on the way.
    fn push_parts(&mut self, parts: Vec<Part<'pr>>, follows_parts: bool) -> std::ops::Range<Reg> {
        let first = self.scope.top;
        for part in parts {
            if self.scope.top - first == CHUNK {
                self.emit(Insn::Interpolate { follows_parts, dst: first, first, count: CHUNK });
                self.scope.top = first + 1;
            }
            let dst = self.temporary();
            match part {
                Part::Text(text) => self.string(text, true, Dest::Reg(dst)),
                Part::Code(node) => self.within(&node, |this| {
                    let body = node.as_embedded_statements_node().and_then(|n| n.statements()).map(|n| n.body());
                    let only = body.filter(|body| body.len() == 1).and_then(|body| body.first());
                    let src = this.held_operand(only.as_ref().unwrap_or(&node), true, Dest::Reg(dst));
                    this.emit(Insn::ToString { dst, src });
                }),
            }
        }
        first..self.scope.top
    }

    /// `/(?<name>.)/ =~ text`
    pub fn named_captures(&mut self, node: &MatchWriteNode<'pr>, dest: Dest) {
        let result = self.push(&node.call().as_node());
        let capture = self.temporary();
        for target in node.targets().iter().filter_map(|target| target.as_local_variable_target_node()) {
            let (name, unmatched) = (target.name().as_slice(), self.label());
            self.read_special(SpecialVariable::LastMatch, Dest::Reg(capture));
            self.emit(Insn::JumpIfNil { src: capture, target: unmatched });
            let symbol = Literal::Symbol(self.name(name));
            let key = self.push_literal(symbol);
            self.send(capture, b"[]", &[key], Dest::Reg(capture));
            self.scope.top = key;
            self.bind(unmatched);
            let variable = self.assigned_variable(name, target.depth());
            self.write_variable(variable, capture);
        }
        self.deliver(result, dest);
    }
}

/// Whether a literal starts with a `#{}` that is not all of it. CRuby then starts from that value, not from an empty text.
fn leads_with_code(nodes: &NodeList<'_>) -> bool {
    nodes.first().is_some_and(|first| match first.as_interpolated_string_node() {
        Some(nested) => leads_with_code(&nested.parts()),
        None => first.as_string_node().is_none() && nodes.len() > 1,
    })
}
