//! Trying other values for input bytes, and seeing which facts that breaks.

use std::cmp::Reverse;

use super::Path;
use crate::graph::{ByteId, Expr, Graph};

impl Path {
    /// The value of a byte in this trial.
    #[inline]
    pub fn byte(&self, graph: &Graph, id: ByteId) -> u8 {
        let tried = self.bytes[id as usize].tried;
        tried.unwrap_or_else(|| graph.inputs.current(id))
    }

    /// Changes a byte, if any fact reads it. Values are out of date until [`settle`](Self::settle).
    pub fn set_byte(&mut self, graph: &Graph, id: ByteId, value: u8) {
        if self.bytes[id as usize].users != 0 && self.byte(graph, id) != value {
            if self.bytes[id as usize].tried.replace(value).is_none() {
                self.tried.push(id);
            }
            self.enqueue(self.bytes[id as usize].users);
        }
    }

    /// Changes the bytes of an `Input`.
    pub fn set_word(&mut self, graph: &Graph, input: Expr, value: u128) {
        for (&id, byte) in graph.bytes(input).iter().zip(value.to_le_bytes()) {
            self.set_byte(graph, id, byte);
        }
    }

    #[inline]
    fn enqueue(&mut self, mut users: u32) {
        while users != 0 {
            let link = self.links[users as usize - 1];
            if !std::mem::replace(&mut self.nodes[link.user.index()].queued, true) {
                self.queue.push(Reverse(link.user));
            }
            users = link.next;
        }
    }

    /// Evaluates all that the changed bytes affect, and says whether every fact then holds.
    pub fn settle(&mut self, graph: &Graph) -> bool {
        self.step += 1;
        let mut mended = 0;
        while let Some(Reverse(e)) = self.queue.pop() {
            self.work += 1;
            let value = self.compute(graph, e);
            let state = &mut self.nodes[e.index()];
            state.queued = false;
            if state.value == value {
                continue;
            }
            if std::mem::replace(&mut state.moved, self.step) == 0 {
                self.moved.push((e, state.value));
            }
            state.value = value;
            if let Some(index) = state.fact.checked_sub(1) {
                let is_broken = !self.facts[index as usize].fact.set.contains(value as u64);
                let was_broken = std::mem::replace(&mut state.suspect, is_broken);
                if is_broken && !was_broken {
                    self.suspects.push(e);
                }
                mended += usize::from(was_broken && !is_broken);
            }
            let users = state.users;
            self.enqueue(users);
        }
        self.drop_mended(mended);
        self.suspects.is_empty()
    }

    /// Takes this many facts that hold again off the list. A search mends the newest first, so a
    /// query with thousands of broken goals has to look only at the end of the list.
    fn drop_mended(&mut self, mut count: usize) {
        let mut index = self.suspects.len();
        while count > 0 {
            index -= 1;
            count -= usize::from(!self.nodes[self.suspects[index].index()].suspect);
        }
        // Going through this many costs about as much as one evaluation.
        self.work += (self.suspects.len() - index) as u64 / 16;
        let is_mended = |e: &mut Expr| !self.nodes[e.index()].suspect;
        self.suspects.extract_if(index.., is_mended).for_each(drop);
    }

    fn acquit(&mut self) {
        self.suspects.retain(|e| {
            let state = &mut self.nodes[e.index()];
            let set = &self.facts[state.fact as usize - 1].fact.set;
            state.suspect = !set.contains(state.value as u64);
            state.suspect
        });
    }

    /// The terms of the facts that are false in this trial, in the order in which they broke.
    pub fn broken(&self) -> &[Expr] {
        &self.suspects
    }

    /// Goes back to the current values.
    pub fn undo(&mut self) {
        self.rewind();
        self.suspects.extend(&self.relevant[..self.goals]);
        self.acquit();
    }

    pub(super) fn rewind(&mut self) {
        for (e, value) in self.moved.drain(..) {
            let state = &mut self.nodes[e.index()];
            (state.value, state.moved) = (value, 0);
        }
        for id in self.tried.drain(..) {
            self.bytes[id as usize].tried = None;
        }
        for Reverse(e) in self.queue.drain() {
            self.nodes[e.index()].queued = false;
        }
        for e in self.suspects.drain(..) {
            self.nodes[e.index()].suspect = false;
        }
        self.step = 0;
    }

    /// The bytes that this trial has touched, whether or not they still differ.
    pub fn tried(&self) -> &[ByteId] {
        &self.tried
    }

    /// The bytes that differ from their current values.
    pub fn changes<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = (ByteId, u8)> {
        let values = self.tried.iter().map(|&id| (id, self.byte(graph, id)));
        values.filter(|&(id, value)| value != graph.inputs.current(id))
    }

    /// The nodes that this trial has changed at some time, with their current values.
    pub fn moved(&self) -> &[(Expr, u128)] {
        &self.moved
    }

    /// Greater for a node that changed more recently, and zero if it never did.
    #[inline]
    pub fn last_moved(&self, e: Expr) -> u32 {
        self.nodes[e.index()].moved
    }

    /// Forgets which nodes were [visited](Self::visit).
    pub fn begin_walk(&mut self) {
        self.walk = self.walk.wrapping_add(1).max(1);
    }

    /// Says whether this is the walk's first visit to `e`.
    #[inline]
    pub fn visit(&mut self, e: Expr) -> bool {
        self.work += 1;
        std::mem::replace(&mut self.nodes[e.index()].visited, self.walk) != self.walk
    }
}
