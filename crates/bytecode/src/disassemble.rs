//! A unit as text.

use crate::{BlockArg, CallKind, Insn, Literal, NameId, Pc, Unit};

/// Fields of an instruction that are registers. `right` is one too, unless the instruction ends in `Int`.
const REGISTER_FIELDS: &[&str] = &[
    "dst", "src", "left", "base", "receiver", "index", "reg", "scope", "param", "first", "array", "hash", "key", "low",
    "high",
];

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

/// Splits the derived `Debug` form of a flat enum variant, so that no second table of names is needed.
fn variant_and_fields(debug: &str) -> (&str, impl Iterator<Item = (&str, &str)>) {
    let (variant, fields) = debug.trim_end_matches(" }").split_once(" { ").unwrap_or((debug, ""));
    (variant, fields.split(", ").filter_map(|field| field.split_once(": ")))
}

impl Unit {
    /// Lists the instructions of this unit and then of the units inside it.
    pub fn disassemble(&self) -> String {
        let mut lines = Vec::new();
        let mut pending = vec![self];
        while let Some(unit) = pending.pop() {
            unit.add_listing(&mut lines);
            pending.extend(unit.children.iter().rev().map(|child| &**child.unit()));
        }
        lines.join("\n") + "\n"
    }

    fn add_listing(&self, lines: &mut Vec<String>) {
        let kind = snake_case(&format!("{:?}", self.kind));
        lines.push(format!(
            "== {kind} {} {}:{} ({} registers)",
            self.label(),
            self.file(),
            self.first_line,
            self.registers
        ));
        if !self.locals.is_empty() {
            let locals = self.locals.iter().zip(1..).map(|(&name, reg)| format!("r{reg}={}", self.show_name(name)));
            lines.push(format!("locals {}", locals.collect::<Vec<_>>().join(" ")));
        }
        let mut previous_line = self.first_line;
        for (&insn, pc) in self.insns.iter().zip(0 as Pc..) {
            let line = self.line_at(pc);
            let note = if line == previous_line { String::new() } else { format!("  # line {line}") };
            lines.push(format!("{pc:04} {}{note}", self.show_insn(insn)));
            previous_line = line;
        }
        lines.extend(self.handlers.iter().map(|handler| {
            let kind = snake_case(&format!("{:?}", handler.kind));
            format!("{kind} {:04}...{:04} -> {:04} r{}", handler.start, handler.end, handler.target, handler.reg)
        }));
        lines.extend(
            self.rescuing.iter().map(|range| format!("rescuing {:04}...{:04} r{}", range.start, range.end, range.reg)),
        );
    }

    fn show_insn(&self, insn: Insn) -> String {
        let (name, operands) = self.describe(insn);
        format!("{name} {}", operands.join(", "))
    }

    /// The name and the operands of one of its instructions.
    pub fn describe(&self, insn: Insn) -> (String, Vec<String>) {
        let debug = format!("{insn:?}");
        let (variant, fields) = variant_and_fields(&debug);
        let mut name = snake_case(variant);
        if matches!(insn, Insn::SendForward { .. } | Insn::InvokeSuper { .. } | Insn::InvokeSuperForward { .. }) {
            // Spelled as CRuby spells them.
            name.retain(|letter| letter != '_');
        }
        let operands: Vec<_> =
            fields.filter_map(|(field, value)| self.show_field(insn, variant, field, value)).collect();
        (name, operands)
    }

    fn show_field(&self, insn: Insn, variant: &str, field: &str, value: &str) -> Option<String> {
        let index: usize = value.parse().unwrap_or(0);
        Some(match (field, insn) {
            ("then" | "chilled" | "quiet", _) => return None,
            ("right" | "value", _) if variant.ends_with("Int") || variant == "LoadBool" => value.into(),
            ("right" | "value", _) => format!("r{value}"),
            _ if REGISTER_FIELDS.contains(&field) => format!("r{value}"),
            ("target", _) => format!("{index:04}"),
            ("literal", _) => self.show_literal(&self.literal(index as u32)),
            ("name", _) => self.show_name(index as NameId),
            ("site", Insn::GetField { .. } | Insn::SetField { .. }) => self.show_name(self.fields[index]),
            ("site", Insn::GetConstant { .. } | Insn::GetScopedConstant { .. }) => {
                self.show_name(self.constants[index])
            }
            ("site", _) if insn.as_operator().is_some() => return None,
            ("site", _) => self.show_call(index),
            ("keys", _) => {
                self.key_list(index as u32).iter().map(|&key| self.show_name(key) + ":").collect::<Vec<_>>().join(" ")
            }
            ("operation", _) => self.show_operation(index),
            ("table", _) => {
                let table = self.switch(index as u32);
                let cases = table
                    .cases
                    .iter()
                    .map(|&[key, target]| format!("{} -> {target:04}, ", self.show_literal(&self.literal(key))));
                format!("{}else {:04}", cases.collect::<String>(), table.otherwise)
            }
            _ => format!("{field}={value}"),
        })
    }

    fn show_operation(&self, index: usize) -> String {
        let operation = &self.operations[index];
        let names: Vec<_> = operation.names().into_iter().map(|name| format!(" {}", self.show_name(name))).collect();
        format!("{operation:?}{}", names.concat())
    }

    fn show_name(&self, name: NameId) -> String {
        String::from_utf8_lossy(self.name(name).bytes).into_owned()
    }

    fn show_call(&self, site: usize) -> String {
        let info = self.call(site as u32);
        let positional =
            (0..info.positional).map(|index| if info.splats.contains(&index) { "*" } else { "_" }.to_owned());
        let mut arguments: Vec<_> =
            positional.chain(info.keywords.iter().map(|&name| self.show_name(name) + ":")).collect();
        arguments.extend(info.keyword_splat.then(|| "**".into()));
        arguments.extend(match info.block {
            BlockArg::None => None,
            BlockArg::Literal(child) => Some(format!("&child={child}")),
            BlockArg::Value(reg) | BlockArg::Refined(reg) => Some(format!("&r{reg}")),
            BlockArg::Given(depth) => Some(format!("&given={depth}")),
            BlockArg::Inherited => Some("&inherited".into()),
        });
        let dot = if info.kind == CallKind::Public { "." } else { "" };
        format!("{dot}{}({})", self.show_name(info.name), arguments.join(" "))
    }

    fn show_literal(&self, literal: &Literal) -> String {
        match literal {
            Literal::Nil => "nil".into(),
            Literal::Bool(value) => value.to_string(),
            Literal::Integer(value) => value.to_string(),
            Literal::BigInteger(value) => {
                let digits: String = value.digits.iter().rev().map(|digit| format!("{digit:08x}")).collect();
                format!("{}0x{digits}", if value.negative { "-" } else { "" })
            }
            Literal::Float(value) => format!("{value:?}"),
            Literal::Symbol(name) => format!(":{}", self.show_name(*name)),
            Literal::String(text) => format!("\"{}\"", text.bytes.escape_ascii()),
            Literal::Regexp { source, options } => format!("/{}/{options}", String::from_utf8_lossy(&source.bytes)),
            Literal::Rational(parts) => format!("{}/{}r", self.show_literal(&parts[0]), self.show_literal(&parts[1])),
            Literal::Imaginary(value) => self.show_literal(value) + "i",
            Literal::Range { ends, exclusive } => {
                [self.show_literal(&ends[0]), self.show_literal(&ends[1])].join(if *exclusive { "..." } else { ".." })
            }
            Literal::Table(elements) => format!("[{} elements]", elements.len()),
            Literal::SourceEncoding => "__ENCODING__".into(),
        }
    }
}
