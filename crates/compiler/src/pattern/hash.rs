//! Hash patterns.

use super::Attempt;
use crate::registers::Dest;
use crate::scope::Compiler;
use boule_bytecode::{CallKind, Operand, Operator};
use ruby_prism::HashPatternNode;

impl<'pr> Compiler<'pr> {
    pub(super) fn hash_pattern(&mut self, node: &HashPatternNode<'pr>, attempt: Attempt) {
        let pairs: Vec<_> = node.elements().iter().filter_map(|element| element.as_assoc_node()).collect();
        let rest_target = node.rest().and_then(|rest| rest.as_assoc_splat_node()?.value());
        let refuses_rest = node.rest().is_some_and(|rest| rest.as_no_keywords_parameter_node().is_some());
        // A pattern that looks at the other keys asks for all of them, and removes its own from a copy.
        let needs_rest = rest_target.is_some() || refuses_rest;
        let keys: Vec<_> = pairs.iter().filter(|_| !needs_rest).map(|pair| pair.key()).collect();
        let names_keys = !needs_rest && (!keys.is_empty() || node.rest().is_some());

        self.patterns(node.constant(), attempt);
        let hash = self.temporary();
        self.deconstruct(attempt.value, "deconstruct_keys", Some(names_keys.then_some(&keys)), "Hash", hash);
        self.demand(hash, attempt, "%p does not respond to #deconstruct_keys", &[attempt.value]);
        if needs_rest {
            self.send(hash, b"dup", &[], Dest::Reg(hash));
        }
        let value = self.temporary();
        for pair in &pairs {
            let key = self.push(&pair.key());
            self.send(hash, b"key?", &[key], Dest::Reg(value));
            self.demand_key(value, attempt, "key not found: %p", &[key], Some([key, hash]));
            if needs_rest {
                self.send(hash, b"delete", &[key], Dest::Reg(value));
            } else {
                self.operator(CallKind::Public, hash, Operator::Index, Operand::Reg(key), Dest::Reg(value));
            }
            self.scope.top = key;
            self.pattern(&pair.value(), attempt.on_part(value));
        }
        if let Some(target) = rest_target {
            self.assign_target(&target, hash);
        } else if refuses_rest || (pairs.is_empty() && node.rest().is_none()) {
            self.send(hash, b"empty?", &[], Dest::Reg(value));
            self.demand(
                value,
                attempt,
                if refuses_rest { "rest of %p is not empty" } else { "%p is not empty" },
                &[hash],
            );
        }
    }
}
