//! Faults that no branch leads the solver to. A comment `finds:` marks the line of each finding.

pub struct Log {
    slots: Vec<u8>,
    used: usize,
}

impl Log {
    pub fn new() -> Self {
        Self { slots: vec![0; 24], used: 0 }
    }

    pub fn note(&mut self) {
        unsafe { *self.slots.as_mut_ptr().wrapping_add(self.used) = 1 }; // finds: out-of-bounds write
        self.used += 1;
    }

    pub fn clear(&mut self) {
        self.used = 0;
    }
}

/// NaN passes both tests.
pub fn bucket(share: f32) -> u8 {
    let angle = share.sin();
    if angle < -1.0 || angle > 1.0 {
        return 0;
    }
    unsafe { *[1, 2].get_unchecked(2 * usize::from(angle.is_nan())) } // finds: out-of-bounds index
}
