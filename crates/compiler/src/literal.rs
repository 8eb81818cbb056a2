//! Literals that stand for one frozen object.

use crate::emit::append;
use crate::registers::Dest;
use crate::scope::Compiler;
use boule_bytecode::{BigInt, Insn, Literal, NameId, Reg};
use ruby_prism::{Integer, Node, SymbolNode};

fn integer(value: &Integer) -> Literal {
    let (negative, digits) = value.to_u32_digits();
    let length = digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1);
    let digits = &digits[..length];
    if length <= 2 {
        let magnitude = digits.iter().rev().fold(0, |high, &digit| high << 32 | i128::from(digit));
        if let Ok(small) = i64::try_from(if negative { -magnitude } else { magnitude }) {
            return Literal::Integer(small);
        }
    }
    Literal::BigInteger(BigInt { negative, digits: digits.to_vec() })
}

/// The value of an Integer literal that fits in an instruction.
pub fn small_integer(node: &Node) -> Option<i16> {
    match integer(&node.as_integer_node()?.value()) {
        Literal::Integer(value) => value.try_into().ok(),
        _ => None,
    }
}

impl<'pr> Compiler<'pr> {
    pub fn literal(&mut self, node: &Node<'pr>) -> Option<Literal> {
        Some(match_node!(node {
            as_integer_node(n) => integer(&n.value()),
            as_symbol_node(n) => Literal::Symbol(self.symbol(&n)),
            as_nil_node(_) => Literal::Nil,
            as_true_node(_) => Literal::Bool(true),
            as_false_node(_) => Literal::Bool(false),
            as_float_node(n) => Literal::Float(n.value()),
            as_rational_node(n) => Literal::Rational(Box::new([integer(&n.numerator()), integer(&n.denominator())])),
            as_imaginary_node(n) => Literal::Imaginary(Box::new(self.literal(&n.numeric())?)),
            as_regular_expression_node(n) => self.regexp(n.unescaped(), n.flags()),
            as_source_line_node(n) => Literal::Integer(n.location().start_line().into()),
            as_source_encoding_node(_) => Literal::SourceEncoding,
            as_range_node(n) => {
                let end = |end: Option<Node>| match end {
                    None | Some(Node::NilNode { .. }) => Some(Literal::Nil),
                    Some(end) => Some(integer(&end.as_integer_node()?.value())),
                };
                Literal::Range { ends: Box::new([end(n.left())?, end(n.right())?]), exclusive: n.is_exclude_end() }
            },
            _ => return None,
        }))
    }

    pub fn symbol(&mut self, node: &SymbolNode<'pr>) -> NameId {
        // The symbol may be on its way to `send`.
        self.note_method_name(node.unescaped());
        let text = self.text(node.unescaped(), node.is_forced_utf8_encoding(), node.is_forced_binary_encoding());
        self.encoded_name(&text)
    }

    pub fn load(&mut self, literal: Literal, dest: Dest) {
        match literal {
            _ if dest == Dest::Drop => {}
            Literal::Nil => self.nil(dest),
            Literal::Bool(value) => self.boolean(value, dest),
            Literal::Integer(value) if i32::try_from(value).is_ok() => {
                self.produce(dest, |dst| Insn::LoadInt { dst, value: value as i32 });
            }
            _ => {
                let literal = append(&mut self.scope.unit.literals, literal);
                self.produce(dest, |dst| Insn::LoadLiteral { dst, literal });
            }
        }
    }

    pub fn push_literal(&mut self, literal: Literal) -> Reg {
        let reg = self.temporary();
        self.load(literal, Dest::Reg(reg));
        reg
    }
}

pub(crate) fn regexps_in(unit: &boule_bytecode::Draft) -> impl Iterator<Item = crate::RegexpLiteral> {
    use boule_bytecode::{Insn, Literal};
    (0..).zip(&unit.insns).filter_map(|(pc, insn)| {
        let Insn::LoadLiteral { literal, .. } = *insn else { return None };
        let Literal::Regexp { source, options } = unit.literals.get(literal as usize)? else { return None };
        Some(crate::RegexpLiteral { source: source.clone(), options: *options, line: unit.line_at(pc), is_part: false })
    })
}
