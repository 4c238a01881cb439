// Private fields take only the values that public functions give them.
// RUN: --entry Stack::top --min-confidence high

pub struct Stack {
    slots: [u8; 2],
    used: usize,
}

impl Stack {
    pub fn new() -> Self {
        Self { slots: [0; 2], used: 0 }
    }

    pub fn push(&mut self, value: u8) {
        if self.used <= self.slots.len() {
            self.slots[self.used % 2] = value;
            self.used += 1;
        }
    }

    pub fn top(&self) -> Option<u8> {
        Some(unsafe { *self.slots.get_unchecked(self.used.checked_sub(1)?) }) // FINDING: 152
    }
}
