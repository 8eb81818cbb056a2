//! Method calls, operators, `super` and `yield`.

use crate::arguments::{argument_list, forwards, is_plain};
use crate::coverage::span_without_block;
use crate::effects::keeps_locals;
use crate::emit::append;
use crate::literal::small_integer;
use crate::registers::Dest;
use crate::scope::Compiler;
use boule_bytecode::{BlockArg, CallInfo, CallKind, Insn, Literal, Operand, Operator, OperatorCall, Reg, Then};
use ruby_prism::{CallNode, ForwardingSuperNode, Node, SuperNode, YieldNode};

pub fn visibility(ignores_visibility: bool) -> CallKind {
    if ignores_visibility { CallKind::Function } else { CallKind::Public }
}

impl<'pr> Compiler<'pr> {
    /// Notes a mention of a method that reads its caller's frame.
    pub fn note_method_name(&mut self, name: &[u8]) {
        if matches!(name, b"binding" | b"eval") {
            self.expect_block_assignments();
        }
        self.scope.unit.may_refine |= name == b"using";
        self.scope.unit.needs_frame |= matches!(
            name,
            b"binding"
                | b"eval"
                | b"instance_eval"
                | b"class_eval"
                | b"module_eval"
                | b"local_variables"
                | b"last_match"
        );
    }

    pub fn site(&mut self, name: &[u8], kind: CallKind, positional: usize) -> u32 {
        let info = self.call_info(name, kind, positional);
        append(&mut self.scope.unit.calls, info)
    }

    /// `evaluated` is the receiver, if the caller has already evaluated it.
    pub fn call(&mut self, call: &CallNode<'pr>, evaluated: Option<Reg>, dest: Dest) {
        let name = call.name().as_slice();
        let arguments = argument_list(call.arguments());
        self.note_method_name(name);
        // Without arguments, `print` writes `$_`.
        self.scope.unit.needs_frame |= name == b"print" && arguments.is_empty();
        if let Some(message) = call.message_loc() {
            self.line = message.start_line();
        }
        let kind = match call.receiver() {
            None if call.is_variable_call() => CallKind::Variable,
            receiver => visibility(receiver.is_none() || call.is_ignore_visibility()),
        };
        if evaluated.is_none() {
            let is_simple = call.block().is_none() && !call.is_safe_navigation() && arguments.iter().all(is_plain);
            if is_simple && self.special_call(call, kind, &arguments, dest) {
                return;
            }
            if call.is_attribute_write() && dest != Dest::Drop {
                return self.attribute_assignment(call, &arguments, dest);
            }
        }
        let base = self.topmost(dest);
        let receiver = evaluated.unwrap_or_else(|| {
            let locals_stay = arguments.iter().all(keeps_locals) && call.block().as_ref().is_none_or(keeps_locals);
            call.receiver().map_or(0, |receiver| self.held_operand(&receiver, locals_stay, Dest::Reg(base)))
        });
        let choice = call.is_safe_navigation().then(|| self.choice_at("&.", || span_without_block(call))).flatten();
        if choice.is_some() {
            self.count_nilness(choice, receiver);
        }
        self.unless_nil(call.is_safe_navigation().then_some(receiver), dest, |this| {
            let mut info = this.call_info(name, kind, 0);
            this.push_arguments(&mut info, &arguments, call.block());
            this.finish_send(info, base, receiver, forwards(&arguments), dest);
        });
    }

    pub fn count_nilness(&mut self, choice: Option<crate::Choice>, src: Reg) {
        let (absent, counted) = (self.label(), self.label());
        self.emit(Insn::JumpIfNil { src, target: absent });
        self.count_branch(choice, "then", |choice| choice.span);
        self.jump(counted);
        self.bind(absent);
        self.count_branch(choice, "else", |choice| choice.span);
        self.bind(counted);
    }

    /// Runs `body`, unless there is a `receiver` of `&.` and it is nil.
    pub fn unless_nil(&mut self, receiver: Option<Reg>, dest: Dest, body: impl FnOnce(&mut Self)) {
        let Some(src) = receiver else { return body(self) };
        let (skipped, done) = (self.label(), self.label());
        self.emit(Insn::JumpIfNil { src, target: skipped });
        body(self);
        if dest != Dest::Drop && dest != Dest::Reg(src) {
            self.jump(done);
            self.bind(skipped);
            self.nil(dest);
        } else {
            self.bind(skipped);
        }
        self.bind(done);
    }

    /// Compiles a call with plain arguments that has an instruction of its own, if it has one.
    fn special_call(&mut self, call: &CallNode<'pr>, kind: CallKind, arguments: &[Node<'pr>], dest: Dest) -> bool {
        let name = call.name().as_slice();
        let Some(receiver) = call.receiver() else {
            let asks_for_block = self.options.is_core && name == b"block_given?" && arguments.is_empty();
            if asks_for_block {
                self.produce_pure(dest, |dst| Insn::HasBlock { dst });
            }
            return asks_for_block;
        };
        match (name, arguments) {
            (b"freeze" | b"-@", []) if receiver.as_string_node().is_some() => self.read_only(&receiver, dest),
            (b"+@", []) if let Some(text) = receiver.as_string_node().filter(|text| !text.is_frozen()) => {
                // A literal that is not chilled spares `+` its copy.
                let base = self.topmost(dest);
                self.string(self.string_text(&text), false, Dest::Reg(base));
                let info = self.call_info(name, kind, 0);
                self.finish_send(info, base, base, false, dest);
            }
            (b"!" | b"nil?", []) => {
                let src = self.held_operand(&receiver, true, dest);
                let (then, site) = (Then::Continue, self.site(name, kind, 0));
                self.produce(dest, |dst| match name {
                    b"!" => Insn::Not { then, dst, src, site },
                    _ => Insn::IsNil { then, dst, src, site },
                });
            }
            (b"[]=", [_, _]) if call.is_attribute_write() => self.attribute_assignment(call, arguments, dest),
            (_, [right]) if Operator::binary(name).is_some() => {
                let left = self.held_operand(&receiver, keeps_locals(right), dest);
                self.binary(kind, left, name, right, dest);
            }
            _ => return false,
        }
        true
    }

    /// Calls a method of `left` with one argument.
    pub fn binary(&mut self, kind: CallKind, left: Reg, name: &[u8], right: &Node<'pr>, dest: Dest) {
        if let Some(operator) = Operator::binary(name) {
            let spare = if dest == Dest::Reg(left) { Dest::Drop } else { dest };
            let right = match small_integer(right) {
                Some(value) => Operand::Int(value),
                None => Operand::Reg(self.held_operand(right, true, spare)),
            };
            return self.operator(kind, left, operator, right, dest);
        }
        let base = self.temporary();
        self.push(right);
        let info = self.call_info(name, kind, 1);
        self.finish_send(info, base, left, false, dest);
    }

    pub fn operator(&mut self, kind: CallKind, left: Reg, operator: Operator, right: Operand, dest: Dest) {
        let site = self.site(operator.name().as_bytes(), kind, 1);
        self.produce(dest, |dst| {
            Insn::from_operator(OperatorCall { operator, dst, left, right, site }, Then::Continue)
                .expect("the operator is binary")
        });
    }

    /// Calls a public method on values that are already in registers.
    pub fn send(&mut self, receiver: Reg, name: &[u8], arguments: &[Reg], dest: Dest) {
        self.send_as(CallKind::Public, receiver, name, arguments, dest);
    }

    pub fn send_as(&mut self, kind: CallKind, receiver: Reg, name: &[u8], arguments: &[Reg], dest: Dest) {
        let info = self.call_info(name, kind, arguments.len());
        self.send_with(info, receiver, arguments, dest);
    }

    pub fn send_with(&mut self, info: CallInfo, receiver: Reg, arguments: &[Reg], dest: Dest) {
        let base = self.temporary();
        self.copies(arguments);
        self.finish_send(info, base, receiver, false, dest);
        self.scope.top = base;
    }

    /// Emits the call whose window has been filled.
    pub fn finish_send(&mut self, info: CallInfo, base: Reg, receiver: Reg, forwards: bool, dest: Dest) {
        let is_new = self.assembler.name(info.name).bytes == b"new";
        let initialize =
            is_new.then(|| CallInfo { name: self.name(b"initialize"), kind: CallKind::Function, ..info.clone() });
        let following = initialize.or_else(|| self.site_for_symbol(info.block));
        self.invoke(info, base, dest, |dst, site| match (forwards, is_new) {
            (true, _) => Insn::SendForward { dst, base, receiver, site },
            (false, true) => Insn::OptNew { dst, base, receiver, site },
            (false, false) => Insn::Send { dst, base, receiver, site },
        });
        self.scope.unit.calls.extend(following);
    }

    /// For `&:name`, which has just been loaded: a site in which compiled code notes what the Symbol calls.
    fn site_for_symbol(&self, block: BlockArg) -> Option<CallInfo> {
        let unit = &self.scope.unit;
        let &Insn::LoadLiteral { dst, literal } = unit.insns.last()? else { return None };
        let Literal::Symbol(name) = unit.literals[literal as usize] else { return None };
        (block == BlockArg::Value(dst)).then(|| CallInfo {
            name,
            kind: CallKind::Public,
            positional: 0,
            splats: Vec::new(),
            keywords: Vec::new(),
            keyword_splat: false,
            block: BlockArg::None,
        })
    }

    fn invoke(&mut self, info: CallInfo, base: Reg, dest: Dest, insn: impl FnOnce(Reg, u32) -> Insn) {
        let site = append(&mut self.scope.unit.calls, info);
        let dst = if let Dest::Reg(reg) = dest { reg } else { base };
        self.emit(insn(dst, site));
        self.deliver(dst, dest);
    }

    pub fn yield_call(&mut self, node: &YieldNode<'pr>, dest: Dest) {
        if self.enclosing_method().is_none() {
            return self.fail("Invalid yield");
        }
        self.scope.unit.uses_block = true;
        let base = self.topmost(dest);
        let mut info = self.call_info(b"yield", CallKind::Public, 0);
        self.push_arguments(&mut info, &argument_list(node.arguments()), None);
        self.invoke(info, base, dest, |dst, site| Insn::Yield { dst, base, site });
    }

    pub fn super_call(&mut self, node: &SuperNode<'pr>, dest: Dest) {
        let (base, arguments) = (self.topmost(dest), argument_list(node.arguments()));
        let mut info = CallInfo { block: BlockArg::Inherited, ..self.call_info(b"super", CallKind::Super, 0) };
        self.push_arguments(&mut info, &arguments, node.block());
        self.finish_super(info, base, forwards(&arguments), dest);
    }

    pub fn implicit_super(&mut self, node: &ForwardingSuperNode<'pr>, dest: Dest) {
        let (base, method) = (self.topmost(dest), self.enclosing_method());
        let mut info = self.call_info(b"super", CallKind::ImplicitSuper, 0);
        if let Some(depth) = method {
            self.push_parameters(&mut info, depth);
        }
        info.block = node.block().map_or(BlockArg::Inherited, |block| BlockArg::Literal(self.block(&block)));
        self.finish_super(info, base, method.is_some_and(|depth| self.scope_at(depth).unit.params.forwarding), dest);
    }

    fn finish_super(&mut self, info: CallInfo, base: Reg, forwards: bool, dest: Dest) {
        self.scope.unit.uses_block |= info.block == BlockArg::Inherited;
        self.invoke(info, base, dest, |dst, site| {
            if forwards { Insn::InvokeSuperForward { dst, base, site } } else { Insn::InvokeSuper { dst, base, site } }
        });
    }
}
