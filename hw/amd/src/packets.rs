//! PM4, the packets of the command processor on the graphics and compute rings.

use crate::compute::Initiator;
use triskel_gpu::layout::{Field, bits};

/// The size of an indirect buffer is a multiple of this many words.
pub const BUFFER_ALIGNMENT: usize = 8;
/// A `Nop` that is only its header.
pub const PADDING: u32 = 0xffff_1000;

triskel_gpu::field_enums! {
    enum Opcode {
        Nop = 0x10,
        SetBase = 0x11,
        ClearState = 0x12,
        DispatchDirect = 0x15,
        DispatchIndirect = 0x16,
        SetPredication = 0x20,
        CondExec = 0x22,
        ContextControl = 0x28,
        WriteData = 0x37,
        WaitRegMem = 0x3c,
        IndirectBuffer = 0x3f,
        CopyData = 0x40,
        PfpSyncMe = 0x42,
        EventWrite = 0x46,
        ReleaseMem = 0x49,
        DmaData = 0x50,
        AcquireMem = 0x58,
        LoadShRegIndex = 0x63,
        SetContextReg = 0x69,
        SetShReg = 0x76,
        SetUconfigReg = 0x79,
        SetUconfigRegIndex = 0x7a,
        SetShRegIndex = 0x9b,
    }

    /// One end of a copy by the command processor.
    enum Place { Register = 0, Memory = 1, Cache = 2, Immediate = 5, Clock = 9 }
    /// Where a copy or a write goes.
    enum Target { Register = 0, SyncedMemory = 1, Cache = 2, Memory = 5 }
    enum DmaSource { Memory = 0, Immediate = 2, Cache = 3 }
    enum DmaTarget { Memory = 0, Nowhere = 2, Cache = 3 }
    enum Released { Nothing, Word, TwoWords, Clock }
    enum Predicate { Clear = 0, Bool64 = 3, Bool32 = 4 }
    enum Test { Always, Less, LessOrEqual, Equal, NotEqual, GreaterOrEqual, Greater }
}

impl Test {
    pub fn passes(self, value: u32, reference: u32) -> bool {
        use triskel_gpu::format::Compare::*;
        [Always, Less, LessOrEqual, Equal, NotEqual, GreaterOrEqual, Greater][self as usize].passes(value, reference)
    }
}

/// The ranges of registers that packets set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Shader,
    Context,
    Config,
}

impl Space {
    pub const ALL: [Space; 3] = [Space::Shader, Space::Context, Space::Config];

    /// In bytes.
    pub fn addresses(self) -> std::ops::Range<u32> {
        [0xb000..0xc000, 0x28000..0x30000, 0x30000..0x40000][self as usize].clone()
    }

    pub fn of(register: u32) -> Option<Space> {
        Space::ALL.into_iter().find(|space| space.addresses().contains(&register))
    }
}

/// Waits for earlier dispatches to end.
pub const EVENT_CS_PARTIAL_FLUSH: EventWrite = EventWrite { event: 7, index: 4 };
/// The event of a [`ReleaseMem`] that follows all earlier work.
pub const EVENT_BOTTOM_OF_PIPE: u32 = 0x28;

/// The caches for [`acquire`] to invalidate or write back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caches {
    /// Those of each compute unit, so that one dispatch sees what another wrote.
    Shader,
    /// Instructions and the shared second level too, as the host needs.
    All,
}

impl Field for Initiator {
    fn to_bits(self) -> u64 {
        u32::from_le_bytes(self.pack()).into()
    }

    fn from_bits(bits: u64, _: usize) -> Option<Initiator> {
        Initiator::unpack(&(bits as u32).to_le_bytes()).ok()
    }
}

triskel_gpu::layout! {
    struct Header[4] {
        predicated: bool = bits(0, 1),
        /// The packet is for the compute pipeline.
        compute: bool = bits(1, 1),
        opcode: u8 = bits(8, 8),
        body_words: u32 = bits(16, 14).minus_one(),
        /// Always 3.
        ty: u32 = bits(30, 2),
    }

    struct DispatchDirect[16] {
        x: u32 = bits(0, 32),
        y: u32 = bits(32, 32),
        z: u32 = bits(64, 32),
        initiator: Initiator = bits(96, 32),
    }

    /// The compute ring's form, with the address of the three counts.
    struct DispatchIndirect[12] {
        address: u64 = bits(0, 64),
        initiator: Initiator = bits(64, 32),
    }

    /// The graphics ring's form, with their offset from a [`SetBase`].
    struct DispatchIndirectFromBase[8] {
        offset: u32 = bits(0, 32),
        initiator: Initiator = bits(32, 32),
    }

    struct SetBase[12] {
        /// 1 for indirect draws and dispatches.
        index: u32 = bits(0, 4),
        address: u64 = bits(32, 64),
    }

    struct IndirectBuffer[12] {
        address: u64 = bits(2, 46).aligned(2),
        words: u32 = bits(64, 20),
        /// Jumps rather than calls.
        chain: bool = bits(84, 1),
        valid: bool = bits(87, 1),
    }

    /// Skips so many words if the one at the address is zero.
    struct CondExec[16] {
        address: u64 = bits(0, 64),
        words: u32 = bits(96, 14),
    }

    struct SetPredication[12] {
        /// Predicated packets run if the value is not zero, rather than if it is.
        if_set: bool = bits(8, 1),
        predicate: Predicate = bits(16, 3),
        address: u64 = bits(32, 64),
    }

    /// The words follow.
    struct WriteData[12] {
        target: Target = bits(8, 4),
        one_address: bool = bits(16, 1),
        confirm: bool = bits(20, 1),
        /// A register's counts words.
        address: u64 = bits(32, 64),
    }

    struct CopyData[20] {
        source: Place = bits(0, 4),
        target: Target = bits(8, 4),
        two_words: bool = bits(16, 1),
        confirm: bool = bits(20, 1),
        from: u64 = bits(32, 64),
        to: u64 = bits(96, 64),
    }

    struct DmaData[24] {
        target: DmaTarget = bits(20, 2),
        source: DmaSource = bits(29, 2),
        /// Later packets wait for the end.
        sync: bool = bits(31, 1),
        /// An address, or the word to fill with.
        from: u64 = bits(32, 64),
        to: u64 = bits(96, 64),
        bytes: u32 = bits(160, 26),
    }

    struct WaitRegMem[24] {
        test: Test = bits(0, 3),
        in_memory: bool = bits(4, 1),
        address: u64 = bits(32, 64),
        reference: u32 = bits(96, 32),
        mask: u32 = bits(128, 32),
        interval: u32 = bits(160, 16),
    }

    /// Some events have an address after this.
    struct EventWrite[4] {
        event: u32 = bits(0, 6),
        index: u32 = bits(8, 4),
    }

    /// Writes a value once earlier work has ended.
    struct ReleaseMem[28] {
        event: u32 = bits(0, 6),
        /// 5 for an event at the end of the pipe.
        index: u32 = bits(8, 4),
        released: Released = bits(61, 3),
        address: u64 = bits(64, 64),
        value: u64 = bits(128, 64),
    }

    /// Loads registers from memory.
    struct LoadShRegIndex[16] {
        address: u64 = bits(2, 62).aligned(2),
        /// In words from the start of [`Space::Shader`].
        register: u32 = bits(64, 16),
        words: u32 = bits(96, 14),
    }
}

/// Appends a packet, given what its record packs to.
pub fn emit(stream: &mut Vec<u32>, opcode: Opcode, body: &[u8]) {
    let compute = matches!(opcode, Opcode::DispatchDirect | Opcode::DispatchIndirect | Opcode::SetBase);
    let header = Header { predicated: false, compute, opcode: opcode as u8, body_words: body.len() as u32 / 4, ty: 3 };
    stream.push(u32::from_le_bytes(header.pack()));
    stream.extend(body.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)));
}

/// Appends a packet that sets consecutive registers, from the one at byte address `first`, to packed values.
pub fn set_registers(stream: &mut Vec<u32>, first: u32, values: &[u8]) {
    let space = Space::of(first).expect("a register's address");
    let opcode = [Opcode::SetShReg, Opcode::SetContextReg, Opcode::SetUconfigReg][space as usize];
    let offset = (first - space.addresses().start) / 4;
    emit(stream, opcode, &[&offset.to_le_bytes(), values].concat());
}

/// Appends a packet that makes caches coherent, over all addresses.
pub fn acquire(stream: &mut Vec<u32>, generation: crate::Generation, caches: Caches) {
    // GFX9: the vector cache (bit 22) and the scalar one (27); the second level's write-back (18) and invalidation
    // (23), and instructions (29).
    let gfx9 = 1 << 22 | 1 << 27 | if caches == Caches::All { 1 << 18 | 1 << 23 | 1 << 29 } else { 0 };
    // GFX10: the scalar (bit 7), vector (8) and first-level (9) caches; instructions (0), metadata (4 and 5) and the
    // second level (14 and 15).
    let gfx10 = 0b111 << 7 | if caches == Caches::All { 1 | 0b11 << 4 | 0b11 << 14 } else { 0 };
    let body: [u32; 7] = [generation.pick(gfx9, 0), u32::MAX, 0xff, 0, 0, 10, gfx10];
    emit(stream, Opcode::AcquireMem, bytemuck::cast_slice(&body[..generation.pick(6, 7)]));
}

/// Pads an indirect buffer to a size that the kernel takes.
pub fn pad(stream: &mut Vec<u32>) {
    stream.resize(stream.len().max(1).next_multiple_of(BUFFER_ALIGNMENT), PADDING);
}
