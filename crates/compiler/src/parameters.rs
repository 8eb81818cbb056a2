//! Parameter lists, and the code that fills in defaults and takes arguments apart.

use crate::registers::Dest;
use crate::scope::{Compiler, Scope};
use boule_bytecode::{Insn, Keyword, Reg, UnitKind};
use ruby_prism::{ConstantId, ConstantList, Node, ParametersNode};

/// Work that parameters leave for the start of the body.
#[derive(Default)]
struct Prologue<'pr> {
    assigned_block: Option<Reg>,
    defaults: Vec<(Reg, Node<'pr>)>,
    destructured: Vec<(Reg, Node<'pr>)>,
}

impl<'pr> Compiler<'pr> {
    /// Declares all of a method's or block's variables and emits its prologue.
    pub fn parameters(&mut self, node: Option<Node<'pr>>, locals: ConstantList<'pr>) {
        let mut prologue = Prologue::default();
        if let Some(node) = node {
            match_node!(node {
                as_parameters_node(list) => prologue = self.parameter_list(&list),
                as_block_parameters_node(n) => if let Some(list) = n.parameters() {
                    prologue = self.parameter_list(&list);
                },
                as_numbered_parameters_node(numbered) => {
                    for number in 1..=numbered.maximum() {
                        self.declare(format!("_{number}").as_bytes());
                    }
                    self.scope.unit.params.required = numbered.maximum().into();
                },
                _ => {
                    self.declare(Scope::IT);
                    self.scope.unit.params.required = 1;
                },
            });
        }
        let unit = &mut self.scope.unit;
        unit.params.spreads |= unit.params.first_keyword() > 2;
        // A method that is made into a Proc is a lambda.
        unit.params.spreads &= unit.kind == UnitKind::Block && !unit.params.packs;
        self.declare_locals(Some(locals));

        if let Some(dst) = prologue.assigned_block {
            self.emit(Insn::LoadBlock { dst, depth: 0 });
        }
        for (param, default) in prologue.defaults {
            let given = self.label();
            self.emit(Insn::JumpIfGiven { param, target: given });
            self.expression(&default, Dest::Reg(param));
            self.bind(given);
        }
        for (param, targets) in prologue.destructured {
            self.assign_target(&targets, param);
        }
    }

    fn parameter_list(&mut self, list: &ParametersNode<'pr>) -> Prologue<'pr> {
        let mut prologue = Prologue::default();
        let name_or = |name: Option<ConstantId<'pr>>, anonymous| name.map_or(anonymous, |name| name.as_slice());
        let mut params = boule_bytecode::Params {
            required: list.requireds().len() as u16,
            optional: list.optionals().len() as u16,
            post: list.posts().len() as u16,
            packs: self.options.is_core && list.posts().iter().any(|node| node.location().as_slice() == b"__count"),
            mirrors: self.options.is_core
                && list.rest().is_some_and(|node| node.location().as_slice() == b"*__mirrored"),
            ..Default::default()
        };
        for node in list.requireds().iter().chain(&list.optionals()).chain(list.rest()).chain(&list.posts()) {
            match_node!(node {
                as_required_parameter_node(n) => _ = self.declare(n.name().as_slice()),
                as_optional_parameter_node(n) => prologue.defaults.push((self.declare(n.name().as_slice()), n.value())),
                as_rest_parameter_node(n) => {
                    self.declare(name_or(n.name(), Scope::REST));
                    params.rest = true;
                },
                as_implicit_rest_node(_) => params.spreads = true,
                _ => prologue.destructured.push((self.declare(Scope::UNNAMED), node)),
            });
        }
        let mut keywords = Vec::new();
        for node in list.keywords().iter().chain(list.keyword_rest()) {
            match_node!(node {
                as_required_keyword_parameter_node(n) => {
                    self.declare(n.name().as_slice());
                    keywords.push(Keyword { name: self.name(n.name().as_slice()), required: true });
                },
                as_optional_keyword_parameter_node(n) => {
                    prologue.defaults.push((self.declare(n.name().as_slice()), n.value()));
                    keywords.push(Keyword { name: self.name(n.name().as_slice()), required: false });
                },
                as_keyword_rest_parameter_node(n) => {
                    self.declare(name_or(n.name(), Scope::KEYWORD_REST));
                    params.keyword_rest = true;
                },
                as_forwarding_parameter_node(_) => {
                    self.declare(Scope::FORWARDING);
                    params.forwarding = true;
                },
                _ => params.refuses_keywords = true,
            });
        }
        if let Some(block) = list.block().and_then(|block| block.as_block_parameter_node()) {
            let reg = self.declare(name_or(block.name(), Scope::BLOCK));
            params.block = true;
            params.lazy_block = !self.discoveries.assigned_blocks.contains(&self.scope.key);
            prologue.assigned_block = (!params.lazy_block).then_some(reg);
        }
        params.keywords = boule_bytecode::ThinSlice::new(keywords.into_iter());
        self.scope.unit.params = params;
        prologue
    }

    /// Makes a parameter of each variable of a `for`, and assigns it to that variable.
    pub fn for_parameters(&mut self, index: Node<'pr>) {
        let params = &mut self.scope.unit.params;
        let targets: Vec<_> = if let Some(list) = index.as_multi_target_node() {
            let splat = list.rest().filter(|rest| rest.as_splat_node().is_some());
            (params.required, params.post) = (list.lefts().len() as u16, list.rights().len() as u16);
            (params.rest, params.spreads) = (splat.is_some(), true);
            list.lefts().iter().chain(splat).chain(&list.rights()).collect()
        } else {
            params.required = 1;
            vec![index]
        };
        let registers: Vec<Reg> = targets.iter().map(|_| self.declare(Scope::UNNAMED)).collect();
        for (target, reg) in targets.iter().zip(registers) {
            self.assign_target(target, reg);
        }
    }
}
