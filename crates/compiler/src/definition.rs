//! Constructs with a unit of their own (methods, classes, blocks), and `alias` and `undef`.

use crate::node_id::node_id;
use crate::registers::Dest;
use crate::scope::{Compiler, Flavor};
use boule_bytecode::{BlockArg, CallInfo, CallKind, Insn, Literal, MarkKind, NameId, Operation, Reg, UnitKind};
use ruby_prism::{BlockNode, ConstantList, DefNode, ForNode, Location, Node};

impl<'pr> Compiler<'pr> {
    pub fn definition(&mut self, node: &Node<'pr>, dest: Dest) -> bool {
        match_node!(node {
            as_def_node(n) => self.method(&n, dest),
            as_lambda_node(n) => {
                let child = self.block_unit(&n.location(), Flavor::Lambda, |this| {
                    this.scope.unit.first_line = n.opening_loc().start_line();
                    this.parameters(n.parameters(), n.locals());
                    this.count_body(&n.location());
                    this.block_body(n.body());
                });
                self.produce_pure(dest, |dst| Insn::NewLambda { dst, child });
            },
            as_class_node(n) => {
                let scope = self.definition_scope(&n.constant_path());
                let superclass = n.superclass().map(|superclass| self.push(&superclass));
                let (name, label) = self.module_name("class", n.name().as_slice());
                let child = self.module_body(node, label, n.locals(), n.body());
                let (scoped, has_superclass) = (scope.is_some(), superclass.is_some());
                let open = Operation::OpenClass { name, child, scoped, has_superclass };
                self.produce_operation(open, &scope.into_iter().chain(superclass).collect::<Vec<_>>(), dest);
            },
            as_module_node(n) => {
                let scope = self.definition_scope(&n.constant_path());
                let (name, label) = self.module_name("module", n.name().as_slice());
                let child = self.module_body(node, label, n.locals(), n.body());
                let open = Operation::OpenModule { name, child, scoped: scope.is_some() };
                self.produce_operation(open, scope.as_slice(), dest);
            },
            as_singleton_class_node(n) => {
                let object = self.push(&n.expression());
                let label = self.hidden_name(b"singleton class");
                let child = self.module_body(node, label, n.locals(), n.body());
                self.produce_operation(Operation::OpenSingletonClass { child }, &[object], dest);
            },
            _ => {
                let compiled = self.declaration(node);
                if compiled {
                    self.nil(dest);
                }
                return compiled;
            },
        });
        true
    }

    /// The statements whose value is always nil.
    fn declaration(&mut self, node: &Node<'pr>) -> bool {
        match_node!(node {
            as_alias_method_node(n) => {
                let names = [self.push(&n.new_name()), self.push(&n.old_name())];
                self.produce_operation(Operation::AliasMethod, &names, Dest::Drop);
            },
            as_alias_global_variable_node(n) => {
                let [new, old] = [n.new_name(), n.old_name()].map(|name| self.name(name.location().as_slice()));
                self.produce_operation(Operation::AliasGlobal { new, old }, &[], Dest::Drop);
            },
            as_undef_node(n) => for name in &n.names() {
                let name = self.push(&name);
                self.produce_operation(Operation::UndefMethod, &[name], Dest::Drop);
                self.scope.top = name;
            },
            as_post_execution_node(n) => self.once(node, Dest::Drop, |this| {
                let body = n.statements().map(|body| body.as_node());
                let child = this.block_unit(&n.location(), Flavor::Transparent, |this| this.block_body(body));
                let kernel = this.push_top_constant(b"Kernel");
                this.send_with_block(kernel, b"at_exit", child, Dest::Return);
            }),
            // `BEGIN` has been compiled at the start of the program.
            _ => return node.as_pre_execution_node().is_some(),
        });
        true
    }

    fn method(&mut self, node: &DefNode<'pr>, dest: Dest) {
        let receiver = node.receiver().map(|receiver| self.push(&receiver));
        let spelling = node.name().as_slice();
        let name = self.name(spelling);
        let label =
            if spelling.is_ascii() { name } else { self.hidden_name(String::from_utf8_lossy(spelling).as_bytes()) };
        let child = self.child(UnitKind::Method, label, &node.location(), |this| {
            this.parameters(node.parameters().map(|list| list.as_node()), node.locals());
            this.count_body(&node.location());
            this.mark(MarkKind::Entry, this.line);
            this.optional(node.body(), Dest::Return);
        });
        let define = match receiver {
            Some(_) => Operation::DefineSingletonMethod { name, child },
            None => Operation::DefineMethod { name, child },
        };
        self.produce_operation(define, receiver.as_slice(), Dest::Drop);
        self.load(Literal::Symbol(name), dest);
    }

    fn definition_scope(&mut self, path: &Node<'pr>) -> Option<Reg> {
        path.as_constant_path_node().map(|path| self.constant_scope(path.parent(), Dest::Drop))
    }

    /// The constant's name, and the label of the body.
    fn module_name(&mut self, keyword: &str, name: &[u8]) -> (NameId, NameId) {
        (self.name(name), self.hidden_name(format!("<{keyword}:{}>", String::from_utf8_lossy(name)).as_bytes()))
    }

    fn module_body(
        &mut self,
        node: &Node<'pr>,
        label: NameId,
        locals: ConstantList<'pr>,
        body: Option<Node<'pr>>,
    ) -> u32 {
        self.child(UnitKind::ModuleBody, label, &node.location(), |this| {
            this.declare_locals(Some(locals));
            this.mark(MarkKind::Entry, this.line);
            this.optional(body, Dest::Return);
        })
    }

    fn block_unit(&mut self, at: &Location<'pr>, flavor: Flavor, compile: impl FnOnce(&mut Self)) -> u32 {
        self.child(UnitKind::Block, self.scope.unit.label, at, |this| {
            this.scope.flavor = flavor;
            compile(this);
        })
    }

    fn block_body(&mut self, body: Option<Node<'pr>>) {
        self.mark(MarkKind::Entry, self.line);
        self.scope.body = Some(self.label_here());
        self.optional(body, Dest::Return);
    }

    pub fn block(&mut self, node: &BlockNode<'pr>) -> u32 {
        let call = std::mem::replace(&mut self.node_id, node_id(&node.as_node()));
        let child = self.block_unit(&node.location(), Flavor::Plain, |this| {
            this.parameters(node.parameters(), node.locals());
            this.count_body(&node.location());
            this.block_body(node.body());
        });
        self.node_id = call;
        child
    }

    pub fn once(&mut self, node: &Node<'pr>, dest: Dest, compile: impl FnOnce(&mut Self)) {
        let child = self.block_unit(&node.location(), Flavor::Transparent, compile);
        self.produce_operation(Operation::Once { child }, &[], dest);
    }

    pub fn for_loop(&mut self, node: &ForNode<'pr>, dest: Dest) {
        let collection = self.operand(&node.collection());
        let child = self.block_unit(&node.location(), Flavor::Transparent, |this| {
            this.for_parameters(node.index());
            this.block_body(node.statements().map(|body| body.as_node()));
        });
        self.send_with_block(collection, b"each", child, dest);
    }

    fn send_with_block(&mut self, receiver: Reg, name: &[u8], child: u32, dest: Dest) {
        let info = CallInfo { block: BlockArg::Literal(child), ..self.call_info(name, CallKind::Public, 0) };
        self.send_with(info, receiver, &[], dest);
    }
}
