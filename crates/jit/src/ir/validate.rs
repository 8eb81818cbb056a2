//! Checks that a function is well-formed SSA.

use super::{BlockId, Function, Id, Terminator};

impl Function {
    /// Each reachable block's immediate dominator, by the blocks' places in `order`.
    fn dominators(&self, order: &[BlockId], place: &[usize]) -> Vec<usize> {
        let mut dominator = vec![usize::MAX; order.len()];
        dominator[0] = 0;
        // One pass is enough, because a back edge never changes a dominator in a reducible graph.
        for (from, &block) in order.iter().enumerate() {
            for to in self
                .block(block)
                .terminator
                .successors()
                .into_iter()
                .map(|next| place[next.0 as usize])
                .filter(|&to| to > from)
            {
                let (mut a, mut b) = (from, dominator[to].min(to - 1));
                while dominator[to] != usize::MAX && a != b {
                    if a > b { a = dominator[a] } else { b = dominator[b] }
                }
                dominator[to] = a;
            }
        }
        dominator
    }

    /// Every block ends, every jump matches its target, and every value is defined on all paths to its uses.
    pub fn validate(&self) -> Result<(), String> {
        let order = self.reverse_postorder();
        let mut place = vec![0; self.blocks.len()];
        order.iter().enumerate().for_each(|(index, block)| place[block.0 as usize] = index);
        let dominator = self.dominators(&order, &place);
        let mut ways_in = vec![0; self.blocks.len()];
        order
            .iter()
            .flat_map(|&block| self.block(block).terminator.successors())
            .for_each(|next| ways_in[next.0 as usize] += 1);
        let mut defined_in = vec![None; self.ops.len()];
        for (here, block) in order.iter().map(|&block| self.block(block)).enumerate() {
            let check = |defined_in: &[Option<usize>], used: Vec<Id>| {
                let dominates = |home| {
                    std::iter::successors(Some(here), |&at| (at > home).then(|| dominator[at])).any(|at| at == home)
                };
                let stray = used
                    .into_iter()
                    .find(|&id| !self.op(id).is_floating() && !defined_in[id.0 as usize].is_some_and(dominates));
                stray.map_or(Ok(()), |id| Err(format!("v{} is not defined in block{}", id.0, order[here].0)))
            };
            for &id in block.params.iter().chain(&block.body) {
                check(&defined_in, self.inputs(id).collect())?;
                defined_in[id.0 as usize] = Some(here);
            }
            check(&defined_in, self.control_inputs(&block.terminator).collect())?;
            match &block.terminator {
                Terminator::Unfinished => return Err(format!("block{} does not end", order[here].0)),
                Terminator::Jump(target, arguments) => {
                    check(&defined_in, arguments.clone())?;
                    let reps = |ids: &[Id]| ids.iter().map(|&id| self.op(id).rep()).collect::<Vec<_>>();
                    if reps(arguments) != reps(&self.block(*target).params) {
                        return Err(format!("block{} passes the wrong arguments to block{}", order[here].0, target.0));
                    }
                }
                branch => {
                    if let Some(shared) = branch.successors().into_iter().find(|next| ways_in[next.0 as usize] > 1) {
                        return Err(format!("block{} branches to block{}, where paths meet", order[here].0, shared.0));
                    }
                }
            }
        }
        Ok(())
    }
}
