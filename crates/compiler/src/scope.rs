//! The compiler's state: a stack of units being built, and the variables of each.

use crate::emit::{Label, LabelState};
use crate::jump::Enclosure;
use crate::node_id::node_id;
use crate::registers::Dest;
use crate::{Options, SyntaxError};
use boule_bytecode::{Assembler, Draft, Insn, Keyword, NameId, Params, Reg, ThinSlice, Unit, UnitKind};
use ruby_prism::{ConstantList, Location, ProgramNode, StatementsNode};
use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};

pub const TOO_DEEP: &str = "nesting too deep";

/// A scope's place in the source.
type ScopeKey = (u32, u32);

/// What a scope must know before its body is compiled, but only its body shows. Both are rare, so the
/// source is compiled again when one turns up, instead of being searched beforehand.
#[derive(Default)]
pub struct Discoveries {
    pub assigned_blocks: HashSet<ScopeKey>,
    /// The scope that holds the state, and the name of its hidden local.
    pub flip_flops: Vec<(ScopeKey, Vec<u8>)>,
}

impl Discoveries {
    fn count(&self) -> usize {
        self.assigned_blocks.len() + self.flip_flops.len()
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Flavor {
    #[default]
    Plain,
    Lambda,
    /// A block that the source does not show as one, such as the body of `for`. Prism does not count it.
    Transparent,
}

#[derive(Default)]
pub struct Scope<'pr> {
    pub unit: Draft,
    pub key: ScopeKey,
    pub flavor: Flavor,
    pub variables: HashMap<Vec<u8>, Reg>,
    /// The site of each bare constant. One lookup serves the whole unit.
    pub constant_sites: HashMap<NameId, u32>,
    /// The first free temporary.
    pub top: Reg,
    pub labels: Vec<LabelState>,
    pub is_unreachable: bool,
    pub enclosures: Vec<Enclosure<'pr>>,
    /// Where `redo` goes in a block.
    pub body: Option<Label>,
    /// The line of the latest statement.
    pub marked_line: Option<i32>,
    /// The value being compiled is that of a written `return`.
    pub is_returning: bool,
    /// By register.
    usages: Vec<Usage>,
}

/// What the source does with a local.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// The node that first assigns it. One node may be compiled several times.
    assigner: Option<u32>,
    is_reassigned: bool,
    is_used_by_block: bool,
}

/// A register of the scope `depth` levels out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Variable {
    pub reg: Reg,
    pub depth: u16,
}

impl Scope<'_> {
    pub const REST: &'static [u8] = b"*";
    pub const KEYWORD_REST: &'static [u8] = b"**";
    pub const BLOCK: &'static [u8] = b"&";
    pub const FORWARDING: &'static [u8] = b"...";
    pub const IT: &'static [u8] = b"<it>";
    pub const UNNAMED: &'static [u8] = b"<unnamed>";

    /// What evaluated code needs of a unit that is already running.
    fn enclosing(unit: &Unit, assembler: &mut Assembler) -> Self {
        let mut scope = Self::default();
        scope.unit.kind = unit.kind;
        let renamed = |keyword: &Keyword| Keyword { name: assembler.intern(unit.name(keyword.name)), ..*keyword };
        let keywords = ThinSlice::new(unit.params.keywords.iter().map(renamed));
        scope.unit.params = Params { keywords, ..unit.params };
        for (&name, reg) in unit.locals.iter().zip(1..) {
            scope.variables.entry(unit.name(name).bytes.to_vec()).or_insert(reg);
        }
        scope
    }

    /// See [`boule_bytecode::Unit::is_reassigned`].
    fn list_reassigned(&mut self) {
        let parameters = self.unit.params.registers() + usize::from(self.unit.params.block);
        let is_listed = |&(reg, usage): &(usize, &Usage)| {
            reg > 0 && usage.is_used_by_block && (usage.is_reassigned || usage.assigner.is_some() && reg <= parameters)
        };
        let listed = self.usages.iter().enumerate().filter(is_listed);
        let names: Vec<NameId> = listed.map(|(reg, _)| self.unit.locals[reg - 1]).collect();
        self.unit.lists_reassigned = !names.is_empty();
        self.unit.key_lists.extend(self.unit.lists_reassigned.then_some(names));
    }

    pub fn sees_outer_scope(&self) -> bool {
        matches!(self.unit.kind, UnitKind::Block | UnitKind::Eval)
    }
}

pub struct Compiler<'pr> {
    pub options: &'pr Options,
    pub encoding: Option<String>,
    pub assembler: Assembler,
    pub scope: Scope<'pr>,
    /// Outermost first.
    pub outer: Vec<Scope<'pr>>,
    pub discoveries: Discoveries,
    /// The line of the next instruction.
    pub line: i32,
    /// The id of the node that the next instruction comes from.
    pub node_id: u32,
    /// Those that the parser does not give.
    pub warnings: Vec<crate::Warning>,
    pub regexps: Vec<crate::RegexpLiteral>,
    pub probes: Vec<crate::Probe>,
    pub probe_numbers: HashMap<crate::Probe, u32>,
    /// What `# shareable_constant_value` asks of the assignment that is about to be compiled.
    pub sharing: Option<crate::shareable::SharedConstant>,
    stack_limit: usize,
    /// The first error. The walk goes on to its end without descending, and what it builds is dropped.
    error: Option<SyntaxError>,
}

impl<'pr> Compiler<'pr> {
    pub fn new(options: &'pr Options, encoding: Option<String>, stack_limit: usize) -> Self {
        let mut assembler = Assembler::default();
        let mut outer: Vec<_> =
            options.scopes.iter().rev().map(|unit| Scope::enclosing(unit, &mut assembler)).collect();
        let scope = outer.pop().unwrap_or_default();
        let (discoveries, line) = (Discoveries::default(), options.first_line);
        Self {
            options,
            encoding,
            assembler,
            scope,
            outer,
            discoveries,
            line,
            node_id: 0,
            warnings: Vec::new(),
            regexps: Vec::new(),
            probes: Vec::new(),
            probe_numbers: HashMap::default(),
            sharing: None,
            stack_limit,
            error: None,
        }
    }

    pub fn program(&mut self, program: &ProgramNode<'pr>) -> Result<Draft, SyntaxError> {
        let kind = if self.options.scopes.is_empty() { UnitKind::Script } else { UnitKind::Eval };
        loop {
            let known = self.discoveries.count();
            self.warnings.clear();
            self.regexps.clear();
            self.assembler.start_again();
            self.node_id = node_id(&program.as_node());
            let label = self.hidden_name(self.options.label.as_bytes());
            self.enter(kind, label, (u32::MAX, 0));
            self.scope.unit.last_line = program.location().end_line();
            self.scope.unit.columns = [0, program.location().end_column()];
            self.declare_locals(Some(program.locals()));
            let statements = program.statements();
            // Under `-n` the parser has put the whole program in a loop.
            let line_loop = statements.body().iter().next().filter(|_| self.options.switches.contains('n'));
            let written = line_loop.and_then(|node| node.as_while_node()?.statements()).unwrap_or(program.statements());
            self.begin_blocks(&written);
            self.statements(Some(statements), Dest::Return);
            let unit = self.leave();
            if let Some(error) = self.error.take() {
                return Err(error);
            }
            if self.discoveries.count() == known {
                return Ok(unit);
            }
        }
    }

    /// The `BEGIN` blocks among these statements, each after those within it.
    fn begin_blocks(&mut self, statements: &StatementsNode<'pr>) {
        for body in statements.body().iter().filter_map(|node| node.as_pre_execution_node()?.statements()) {
            if !self.must_stop() {
                self.begin_blocks(&body);
                self.statements(Some(body), Dest::Drop);
            }
        }
    }

    pub fn fail(&mut self, message: &str) {
        self.error.get_or_insert_with(|| SyntaxError::at(self.options, self.line, message));
    }

    /// Every recursive step asks this first.
    pub fn must_stop(&mut self) -> bool {
        if crate::stack_address() < self.stack_limit {
            self.fail(TOO_DEEP);
        }
        self.error.is_some()
    }

    fn enter(&mut self, kind: UnitKind, label: NameId, key: ScopeKey) {
        if kind == UnitKind::Method {
            self.assembler.open_method();
        }
        let unit =
            Draft { kind, label, first_line: self.line, node_id: self.node_id, registers: 1, ..Draft::default() };
        self.outer.push(std::mem::replace(&mut self.scope, Scope { unit, key, top: 1, ..Scope::default() }));
    }

    fn leave(&mut self) -> Draft {
        let parent = self.outer.pop().expect("a scope was entered");
        let mut scope = std::mem::replace(&mut self.scope, parent);
        self.scope.unit.needs_frame |= scope.sees_outer_scope() && scope.unit.needs_frame;
        self.scope.unit.may_refine |= scope.sees_outer_scope() && scope.unit.may_refine;
        self.scope.unit.uses_block |= scope.sees_outer_scope() && scope.unit.uses_block;
        scope.unit.uses_block |= !scope.sees_outer_scope() && (scope.unit.params.block || scope.unit.params.forwarding);
        scope.resolve_labels();
        scope.list_reassigned();
        self.regexps.extend(crate::literal::regexps_in(&scope.unit));
        scope.unit
    }

    /// Compiles a nested unit and gives its index among the children.
    pub fn child(&mut self, kind: UnitKind, label: NameId, at: &Location<'pr>, body: impl FnOnce(&mut Self)) -> u32 {
        let line = std::mem::replace(&mut self.line, at.start_line());
        self.enter(kind, label, (at.start(), at.end()));
        self.scope.unit.last_line = at.end_line();
        self.scope.unit.columns = [at.start_column(), at.end_column()];
        let blocks = self.visible_scopes().filter(|(_, scope)| scope.unit.kind == UnitKind::Block);
        self.scope.unit.block_depth = blocks.count() as u16;
        body(self);
        let unit = self.leave();
        self.line = line;
        crate::emit::append(&mut self.scope.unit.children, self.assembler.add(unit))
    }

    /// Gives the next register to a local. Of two parameters with one name, the first is visible.
    pub fn declare(&mut self, name: &[u8]) -> Reg {
        let is_identifier = name.first().is_some_and(|&c| c == b'_' || c.is_ascii_alphabetic() || !c.is_ascii());
        let id = if is_identifier { self.name(name) } else { self.hidden_name(name) };
        let reg = self.temporary();
        self.scope.unit.locals.push(id);
        self.scope.variables.entry(name.to_vec()).or_insert(reg);
        reg
    }

    /// Declares the locals that are not parameters.
    pub fn declare_locals(&mut self, locals: Option<ConstantList<'pr>>) {
        for name in locals.iter().flatten() {
            if !self.scope.variables.contains_key(name.as_slice()) {
                self.declare(name.as_slice());
            }
        }
        if self.scope.unit.kind != UnitKind::Block {
            let owned = self.discoveries.flip_flops.iter().filter(|(owner, _)| *owner == self.scope.key);
            for (_, name) in owned.cloned().collect::<Vec<_>>() {
                self.declare(&name);
            }
        }
    }

    /// This scope and the ones around it, each with its depth, as far as variables are shared.
    pub fn visible_scopes(&self) -> impl Iterator<Item = (u16, &Scope<'pr>)> {
        let mut open = true;
        let scopes = std::iter::once(&self.scope).chain(self.outer.iter().rev());
        (0..=u16::MAX).zip(scopes).take_while(move |(_, scope)| std::mem::replace(&mut open, scope.sees_outer_scope()))
    }

    pub fn scope_at(&self, depth: u16) -> &Scope<'pr> {
        if depth == 0 { &self.scope } else { &self.outer[self.outer.len() - usize::from(depth)] }
    }

    pub fn enclosing_method(&self) -> Option<u16> {
        self.visible_scopes().find(|(_, scope)| scope.unit.kind == UnitKind::Method).map(|(depth, _)| depth)
    }

    /// Finds a variable that Prism places `written_depth` scopes out.
    pub fn find_variable(&self, name: &[u8], written_depth: u32) -> Option<Variable> {
        let written = self.visible_scopes().filter(|(_, scope)| scope.flavor != Flavor::Transparent);
        written
            .skip(written_depth as usize)
            .find_map(|(depth, scope)| Some(Variable { reg: *scope.variables.get(name)?, depth }))
    }

    pub fn variable(&mut self, name: &[u8], written_depth: u32) -> Variable {
        let variable = self.find_variable(name, written_depth).unwrap_or_else(|| {
            self.fail(&format!("no variable '{}' in scope", String::from_utf8_lossy(name)));
            Variable { reg: 0, depth: 0 }
        });
        if variable.depth > 0 {
            self.usage(variable).is_used_by_block = true;
        }
        variable
    }

    fn usage(&mut self, Variable { reg, depth }: Variable) -> &mut Usage {
        let index = self.outer.len() - usize::from(depth);
        let usages = &mut self.outer.get_mut(index).unwrap_or(&mut self.scope).usages;
        usages.resize(usages.len().max(usize::from(reg) + 1), Usage::default());
        &mut usages[usize::from(reg)]
    }

    pub fn is_lazy_block(&self, variable: Variable) -> bool {
        let params = &self.scope_at(variable.depth).unit.params;
        params.lazy_block && usize::from(variable.reg) == params.registers() + 1
    }

    pub fn read_variable(&mut self, variable: Variable, dest: Dest) {
        let Variable { reg, depth } = variable;
        if self.is_lazy_block(variable) {
            self.produce_pure(dest, |dst| Insn::LoadBlock { dst, depth });
        } else if depth == 0 {
            self.deliver(reg, dest);
        } else {
            self.produce_pure(dest, |dst| Insn::GetOuter { dst, reg, depth });
        }
    }

    /// Finds a variable in order to assign to it.
    pub fn assigned_variable(&mut self, name: &[u8], written_depth: u32) -> Variable {
        let (variable, node) = (self.variable(name, written_depth), self.node_id);
        let usage = self.usage(variable);
        usage.is_reassigned |= *usage.assigner.get_or_insert(node) != node;
        if self.is_lazy_block(variable) {
            self.discoveries.assigned_blocks.insert(self.scope_at(variable.depth).key);
        }
        variable
    }

    /// Code that is not in sight may assign to any visible `&block`, so none can be lazy.
    pub fn expect_block_assignments(&mut self) {
        let lazy = self.visible_scopes().filter(|(_, scope)| scope.unit.params.lazy_block);
        let keys: Vec<_> = lazy.map(|(_, scope)| scope.key).collect();
        self.discoveries.assigned_blocks.extend(keys);
    }

    pub fn write_variable(&mut self, Variable { reg, depth }: Variable, src: Reg) {
        if depth == 0 { self.copy(reg, src) } else { self.emit(Insn::SetOuter { src, reg, depth }) }
    }

    /// The state of a flip-flop, which all runs of a block share.
    pub fn flip_flop_state(&mut self, at: &Location<'pr>) -> Variable {
        let name = format!("<flip-flop {}-{}>", at.start(), at.end()).into_bytes();
        let (depth, home) =
            self.visible_scopes().find(|(_, scope)| scope.unit.kind != UnitKind::Block).expect("a block has a home");
        if let Some(&reg) = home.variables.get(&name) {
            return Variable { reg, depth };
        }
        self.discoveries.flip_flops.push((home.key, name));
        Variable { reg: 0, depth }
    }
}
