//! Unpacking tables for the processors that can shuffle bytes, and shift each lane by its own amount.

/// How to get eight numbers of one width out of their bytes.
#[repr(C, align(128))]
pub(super) struct UnpackTable {
    /// The four bytes that go to each lane.
    pub(super) bytes: [u8; 32],
    /// Brings a number's sign to the top of its lane.
    pub(super) left: [u32; 8],
    /// Brings it down again.
    #[cfg_attr(target_arch = "aarch64", allow(dead_code))]
    pub(super) right: [u32; 8],
}

/// The widest number that always lies within four bytes.
pub(super) const WIDEST: usize = 25;

/// Up to this width, all eight numbers lie in the first 16 bytes. Beyond it, the last four are loaded from where they start.
pub(super) const WIDEST_IN_ONE_LOAD: usize = 14;

pub(super) static UNPACK_TABLES: [UnpackTable; WIDEST + 1] = {
    // A byte number with its top bit set selects zero, which is what width 0 needs.
    let mut tables = [const { UnpackTable { bytes: [0x80; 32], left: [0; 8], right: [0; 8] } }; WIDEST + 1];
    let mut entry = 32;
    while entry < 32 * (WIDEST + 1) {
        let (width, lane, byte) = (entry / 32, entry % 32 / 4, entry % 4);
        let skipped = if lane >= 4 && width > WIDEST_IN_ONE_LOAD { width / 2 } else { 0 };
        let start = lane * width - 8 * skipped;
        tables[width].bytes[4 * lane + byte] = (start / 8 + byte) as u8;
        tables[width].left[lane] = (32 - start % 8 - width) as u32;
        tables[width].right[lane] = (32 - width) as u32;
        entry += 1;
    }
    tables
};
