//! Arrays, and tables of literals.

use crate::{Graph, Interval, NodeId, Op, Sort};

/// A test of an entry of a longer table stays a test, rather than becoming a table itself.
const LONGEST_MAPPED_TABLE: usize = 4096;

impl Graph {
    /// The array of one or more cells. Cells read from the same places of another array make it
    /// that array, with writes.
    pub fn array(&mut self, cells: &[NodeId]) -> NodeId {
        let sort = Sort::Array {
            element: self[cells[0]].sort.element(),
            len: Some(cells.len() as u32),
        };
        let source = |index: usize| {
            let [array, at] = self.operands(cells[index], &Op::Read)?;
            (self.as_int(at) == Some(index as i128) && self[array].sort == sort).then_some(array)
        };
        if let Some(base) = (0..cells.len()).find_map(source) {
            let changed: Vec<usize> = (0..cells.len())
                .filter(|&index| source(index) != Some(base))
                .collect();
            if changed.len() * 2 <= cells.len() {
                return changed.into_iter().fold(base, |array, index| {
                    let at = self.int(index as i128);
                    self.write(array, at, cells[index])
                });
            }
        }
        let range = cells.iter().fold(self[cells[0]].range, |hull, &cell| {
            hull.hull(self[cell].range)
        });
        self.intern(Op::Array, cells, sort, range)
    }

    /// An index outside the array stands for the nearest one inside.
    fn index_into(&mut self, array: NodeId, index: NodeId) -> NodeId {
        match self[array].sort {
            Sort::Array { len: Some(len), .. } => {
                self.clamp(index, Interval::new(0, i128::from(len) - 1))
            }
            _ => index,
        }
    }

    pub fn read_at(&mut self, array: NodeId, index: u32) -> NodeId {
        let index = self.int(index.into());
        self.read(array, index)
    }

    pub fn read(&mut self, mut array: NodeId, index: NodeId) -> NodeId {
        let index = self.index_into(array, index);
        let mut overwritten = Vec::new();
        let mut value = loop {
            let Some([inner, at, value]) = self.operands(array, &Op::Write) else {
                break self.read_unwritten(array, index);
            };
            match self.eq(at, index) {
                NodeId::TRUE => break value,
                NodeId::FALSE => {}
                same => overwritten.push((same, value)),
            }
            array = inner;
        };
        for (same, written) in overwritten.into_iter().rev() {
            value = self.ite(same, written, value);
        }
        value
    }

    fn read_unwritten(&mut self, array: NodeId, index: NodeId) -> NodeId {
        let sort = self[array].sort.element().into();
        if self[array].op != Op::Array {
            return self.folded(Op::Read, &[array, index], sort, self[array].range);
        }
        let reach = self[index].range;
        let cells = self[array].args[reach.lo as usize..=reach.hi as usize].to_vec();
        if cells.iter().all(|&cell| cell == cells[0]) {
            return cells[0];
        }
        if self.is_literal(array)
            && let Some(simpler) = self.read_table(array, &cells, index)
        {
            return simpler;
        }
        let range = cells.iter().fold(self[cells[0]].range, |hull, &cell| {
            hull.hull(self[cell].range)
        });
        self.intern(Op::Read, &[array, index], sort, range)
    }

    /// `cells` is the part of `table` that `index` can reach.
    fn read_table(&mut self, table: NodeId, cells: &[NodeId], index: NodeId) -> Option<NodeId> {
        let first = self[index].range.lo;
        if let Some(start) = self.as_int(cells[0]) {
            let counts_up = (0..)
                .zip(cells)
                .all(|(step, &cell)| self.as_int(cell) == start.checked_add(step));
            if counts_up {
                return Some(self.offset(index, start.checked_sub(first)?));
            }
        } else if self[cells[0]].sort == Sort::Bool {
            let holding = cells.iter().filter(|&&cell| cell == NodeId::TRUE).count();
            if holding == 1 || holding + 1 == cells.len() {
                let odd_one = NodeId::from(holding == 1);
                let there = self.is(
                    index,
                    first + cells.iter().position(|&cell| cell == odd_one)? as i128,
                );
                return Some(self.eq(there, odd_one));
            }
        }
        self.map_table(index, |graph, entry| graph.read(table, entry))
    }

    /// If `id` is an entry of a table: the same entry of the table of `map`'s results.
    pub(super) fn map_table(
        &mut self,
        id: NodeId,
        mut map: impl FnMut(&mut Self, NodeId) -> NodeId,
    ) -> Option<NodeId> {
        let [table, index] = self.operands(id, &Op::Read)?;
        if !self.is_literal(table) || self[table].args.len() > LONGEST_MAPPED_TABLE {
            return None;
        }
        let mapped: Vec<NodeId> = self[table]
            .args
            .clone()
            .into_iter()
            .map(|entry| map(self, entry))
            .collect();
        let mapped = self.array(&mapped);
        Some(self.read(mapped, index))
    }

    pub fn write(&mut self, array: NodeId, index: NodeId, value: NodeId) -> NodeId {
        let index = self.index_into(array, index);
        if self.operands(value, &Op::Read) == Some([array, index]) {
            return array;
        }
        if let Some([inner, _, _]) = self
            .operands(array, &Op::Write)
            .filter(|args| args[1] == index)
        {
            return self.write(inner, index, value);
        }
        if let Some(at) = self.as_int(index).filter(|_| self[array].op == Op::Array) {
            let mut cells = self[array].args.clone();
            cells[at as usize] = value;
            return self.array(&cells);
        }
        self.intern(
            Op::Write,
            &[array, index, value],
            self[array].sort,
            self[array].range.hull(self[value].range),
        )
    }
}
