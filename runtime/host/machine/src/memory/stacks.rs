//! The stacks of the thread that runs `main`: its own, and those that it gives to `makecontext` and `sigaltstack`.
//!
//! A jump abandons the frames below its target on one stack. The frames on every other stack live on.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Lifetime, Memory, native};
use crate::failure::{Cause, Result};

#[derive(Default)]
pub struct Stacks {
    /// Found when it is first needed.
    main: Option<Range<usize>>,
    /// The end of each other stack, by its start.
    others: BTreeMap<usize, usize>,
}

impl Stacks {
    pub fn is_empty(&self) -> bool {
        self.others.is_empty()
    }

    pub fn forget(&mut self, starts: Range<usize>) {
        while let Some((&start, _)) = self.others.range(..starts.end).next_back().filter(|it| *it.0 >= starts.start) {
            self.others.remove(&start);
        }
    }

    /// The start of the other stack that holds this address.
    fn around(&self, address: usize) -> Option<usize> {
        self.others.range(..=address).next_back().filter(|&(_, &end)| address < end).map(|(&start, _)| start)
    }
}

impl Memory {
    /// Whatever an earlier use of the memory left there is forgotten.
    pub fn enter_stack(&mut self, stack: Range<usize>) {
        // The object that holds the stack, if there is one, may start where it does.
        self.leave_range(stack.start + 1..stack.end);
        self.stacks.others.insert(stack.start, stack.end);
    }

    /// Objects do not nest, so this fails on a stack that is part of one.
    pub fn enter_local(&mut self, start: usize, size: usize) -> Result<()> {
        let holds_stack = |stack| self.objects.around(start).is_some_and(|object| object.start <= stack);
        if self.stacks.around(start).is_some_and(holds_stack) {
            return Err(Cause::PrivateStack);
        }
        self.enter(start, size, Lifetime::Frame);
        Ok(())
    }

    pub fn unwound(&mut self, stack_pointer: usize) {
        match self.stacks.around(stack_pointer) {
            Some(start) => self.leave_frames(start..stack_pointer),
            None => {
                let main = self.stacks.main.get_or_insert_with(native::stack_of_thread).clone();
                if main.contains(&stack_pointer) {
                    self.leave_range(main.start..stack_pointer);
                }
            }
        }
    }
}
