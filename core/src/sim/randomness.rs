//! Everything that is left to chance, all from the one seed.

use super::Faults;

#[derive(Clone, Default)]
pub(super) struct Randomness {
    state: u64,
    pub(super) faults: Faults,
}

impl Randomness {
    pub(super) fn new(seed: u32) -> Self {
        Self { state: seed.into(), faults: Faults::default() }
    }

    /// SplitMix64. It is ours so that no update of a dependency changes a shared run.
    pub(super) fn below(&mut self, bound: u32) -> u32 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((mixed >> 32) * u64::from(bound)) >> 32) as u32
    }

    pub(super) fn happens(&mut self, percent: u32) -> bool {
        percent > 0 && self.below(100) < percent
    }
}
