//! Removes the ops and block parameters whose values nothing needs.

use super::{Function, Id, Terminator};

impl Function {
    pub fn remove_dead_code(&mut self) {
        let reachable = self.reverse_postorder();
        let mut sources: Vec<Vec<Id>> = vec![Vec::new(); self.ops.len()];
        let mut pending = Vec::new();
        for block in reachable.iter().map(|&block| self.block(block)) {
            pending.extend(block.body.iter().filter(|&&id| self.op(id).has_effect()));
            pending.extend(self.control_inputs(&block.terminator));
            if let Terminator::Jump(target, arguments) = &block.terminator {
                self.block(*target)
                    .params
                    .iter()
                    .zip(arguments)
                    .for_each(|(param, &argument)| sources[param.0 as usize].push(argument));
            }
        }
        let mut is_live = vec![false; self.ops.len()];
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_live[id.0 as usize], true) {
                pending.append(&mut sources[id.0 as usize]);
                pending.extend(self.inputs(id));
            }
        }
        for &block in &reachable {
            if let Terminator::Jump(target, arguments) = &self.block(block).terminator {
                let kept =
                    self.block(*target).params.iter().zip(arguments).filter(|(param, _)| is_live[param.0 as usize]);
                self.block_mut(block).terminator =
                    Terminator::Jump(*target, kept.map(|(_, &argument)| argument).collect());
            }
        }
        for block in &mut self.blocks {
            block.params.retain(|id| is_live[id.0 as usize]);
            block.body.retain(|id| is_live[id.0 as usize]);
        }
    }
}
