//! Control-list packets: those of frames that load, clear and store tiles. A packet is an opcode byte and a body.

use crate::{Version, formats::TileFormat, tiling::Tiling};
use triskel_gpu::layout::{ABSENT, Bits, Reserved, bits};

triskel_gpu::field_enums! {
    enum TileBuffer {
        Colour0, Colour1, Colour2, Colour3, Colour4, Colour5, Colour6, Colour7, None, Depth, Stencil, DepthStencil,
    }

    /// Which samples of a pixel a load or store moves.
    enum Decimate { Sample0, Average, AllSamples = 3 }

    enum DepthType { Float32, Unorm24, Unorm16 }

    /// How the tile buffer holds a colour channel. 7.1 numbers these differently: see [`TargetType::code`].
    enum TargetType { Sint8, Uint8, Unorm8, Sint16 = 4, Uint16, Float16, Sint32 = 8, Uint32, Float32 }
}

impl TargetType {
    /// The type's number in 7.1's [`TargetConfig`], without clamping.
    pub fn code(self) -> u8 {
        (self as u8 & 3) << 2 | self as u8 >> 2
    }

    pub fn from_code(code: u8) -> Option<TargetType> {
        match code {
            24.. => Some(TargetType::Float16),
            _ => TargetType::from_repr((code & 3) << 2 | code >> 2 & 3),
        }
    }
}

const ADDRESS: Bits = bits(0, 32);

triskel_gpu::layout! {
    for (version: Version)

    struct Address[4] { address: u32 = ADDRESS }
    struct Byte[1] { value: u8 = bits(0, 8) }
    struct Word[4] { value: u32 = bits(0, 32) }
    struct Layers[1] { count: u32 = bits(0, 8).minus_one() }
    struct ListRange[8] { start: u32 = ADDRESS, end: u32 = bits(32, 32) }
    struct Supertile[2] { column: u32 = bits(0, 8), row: u32 = bits(8, 8) }
    struct Tile[3] { column: u32 = bits(0, 12), row: u32 = bits(12, 12) }
    struct Clear[1] { colour: bool = bits(0, 1), depth_stencil: bool = bits(1, 1) }
    struct TileListBase[4] { set: u32 = bits(0, 4), address: u32 = bits(6, 26).aligned(6) }
    /// The first block of each tile's list has `64 << size` bytes.
    struct TileListBlock[1] { size: u32 = bits(0, 2), chained: bool = bits(2, 1) }

    /// A load or a store.
    struct TileTransfer[12] {
        buffer: TileBuffer = bits(0, 4),
        tiling: Tiling = bits(4, 3),
        flip_y: bool = bits(7, 1),
        decimate: Decimate = bits(10, 2),
        format: TileFormat = bits(12, 6),
        /// A store clears the buffer afterwards; a load sets alpha to one.
        clear_or_opaque: bool = bits(18, 1),
        reverse: bool = bits(19, 1),
        /// A load applies this after `reverse`, and a store before.
        swap_red_blue: bool = bits(20, 1),
        /// As [`Surface::stride`](crate::tiling::Surface::stride).
        stride: u32 = bits(28, 20),
        /// Used with `flip_y`.
        height: u32 = bits(48, 16),
        address: u32 = bits(64, 32),
    }

    struct BinningMode[8] {
        first_block_size: u32 = bits(2, 2),
        block_size: u32 = bits(4, 2),
        targets: u32 = version.pick(bits(8, 4).minus_one(), ABSENT),
        max_bpp: u32 = version.pick(bits(12, 2), ABSENT),
        multisampled: bool = version.pick(bits(14, 1), ABSENT),
        double_buffered: bool = version.pick(bits(15, 1), ABSENT),
        tile_width: u32 = version.pick(ABSENT, bits(8, 3)),
        tile_height: u32 = version.pick(ABSENT, bits(11, 3)),
        width: u32 = bits(32, 16).minus_one(),
        height: u32 = bits(48, 16).minus_one(),
    }

    struct RenderingMode[8] {
        targets: u32 = bits(4, 4).minus_one(),
        width: u32 = bits(8, 16),
        height: u32 = bits(24, 16),
        /// The widest target has `32 << max_bpp` bits per sample.
        max_bpp: u32 = version.pick(bits(40, 2), ABSENT),
        multisampled: bool = bits(42, 1),
        double_buffered: bool = bits(43, 1),
        early_z_disable: bool = bits(46, 1),
        depth_type: DepthType = bits(47, 4),
        /// Clears depth and stencil at the start of each tile.
        early_depth_clear: bool = bits(51, 1),
        /// A tile is `8 << tile_width` pixels wide.
        tile_width: u32 = version.pick(ABSENT, bits(52, 3)),
        tile_height: u32 = version.pick(ABSENT, bits(55, 3)),
    }

    /// A byte for each of 4.2's targets, lowest first: two bits of size, four of [`TargetType`] and two of clamping.
    struct TargetTypes[8] { targets: u32 = bits(4, 32) }

    struct TargetConfig[8] {
        target: u32 = bits(3, 3),
        base: u32 = bits(7, 11),
        stride: u32 = bits(18, 7).minus_one(),
        bpp: u32 = bits(25, 2),
        /// From [`TargetType::code`].
        type_code: u8 = bits(27, 5),
        /// The clear colour's bits 0 to 31.
        clear: u32 = bits(32, 32),
    }

    struct DepthStencilClear[8] { stencil: u8 = bits(8, 8), depth: f32 = bits(16, 32) }
    /// The clear colour's bits 0 to 55.
    struct ClearLow[8] { target: u32 = bits(4, 4), bits: u64 = bits(8, 56) }
    /// Its bits 56 to 111 on 4.2, and 32 to 71 on 7.1.
    struct ClearMiddle[8] {
        target: u32 = version.pick(bits(4, 4), bits(3, 3)),
        bits: u64 = version.pick(bits(8, 56), bits(24, 40)),
    }
    /// The rest of its bits.
    struct ClearHigh[8] {
        target: u32 = version.pick(bits(4, 4), bits(3, 3)),
        bits: u64 = version.pick(bits(8, 16), bits(8, 56)),
    }

    struct SupertileConfig[8] {
        width_in_tiles: u32 = bits(0, 8).minus_one(),
        height_in_tiles: u32 = bits(8, 8).minus_one(),
        frame_width_in_supertiles: u32 = bits(16, 8),
        frame_height_in_supertiles: u32 = bits(24, 8),
        frame_width_in_tiles: u32 = bits(32, 12),
        frame_height_in_tiles: u32 = bits(44, 12),
        tile_lists: u32 = bits(61, 3).minus_one(),
    }
}

impl RenderingMode {
    /// A tile's width and height in pixels. On 4.2 it is as large as fits the tile buffer.
    pub fn tile_size(&self, version: Version) -> [u32; 2] {
        let for_samples = if self.multisampled { 2 } else { u32::from(self.double_buffered) };
        let halvings = (self.targets.next_power_of_two().ilog2() + for_samples + self.max_bpp).min(6);
        version.pick([64 >> (halvings / 2), 64 >> halvings.div_ceil(2)], [8 << self.tile_width, 8 << self.tile_height])
    }
}

/// How a packet is told from the others on one version.
#[derive(Clone, Copy)]
enum Id {
    Missing,
    Plain,
    /// It shares its opcode, and has this number in its first bits.
    Sub(u8),
}

macro_rules! packets {
    ($($(#[$doc:meta])* $opcode:literal [$v42:expr, $v71:expr] $name:ident $(($body:ident: $type:ty))?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Packet {
            $($(#[$doc])* $name $(($type))?,)*
        }

        impl Packet {
            /// Appends the packet to a list. Panics if `version` has no such packet.
            pub fn encode(&self, version: Version, list: &mut Vec<u8>) {
                use Id::*;
                let start = list.len();
                let id = match self {
                    $(Packet::$name $(($body))? => {
                        list.push($opcode);
                        $(list.extend($body.pack(version));)?
                        version.pick($v42, $v71)
                    })*
                };
                match id {
                    Missing => panic!("{version:?} has no {self:?}"),
                    Plain => {}
                    Sub(number) => list[start + 1] |= number,
                }
            }

            /// Reads the packet that `bytes` start with, and gives its length too.
            pub fn decode(version: Version, bytes: &[u8; Packet::MAX_LEN]) -> Result<(Packet, usize), Reserved> {
                use Id::*;
                let is = |id| match id {
                    Missing => false,
                    Plain => true,
                    Sub(number) => bytes[1] & version.pick(15, 7) == number,
                };
                match bytes[0] {
                    $($opcode if is(version.pick($v42, $v71)) => {
                        $(let $body = <$type>::unpack(version, bytes[1..].first_chunk().expect("a packet fits"))?;)?
                        Ok((Packet::$name $(($body))?, 1 $(+ <$type>::SIZE)?))
                    })*
                    _ => Err(Reserved("a packet's opcode")),
                }
            }
        }
    };
}

impl Packet {
    pub const MAX_LEN: usize = 16;
}

packets! {
    0 [Plain, Plain] Halt,
    1 [Plain, Plain] Nop,
    4 [Plain, Plain] Flush,
    5 [Plain, Plain] FlushAllState,
    6 [Plain, Plain] StartTileBinning,
    13 [Plain, Plain] EndOfRendering,
    16 [Plain, Plain] Branch(body: Address),
    17 [Plain, Plain] BranchToSubList(body: Address),
    18 [Plain, Plain] ReturnFromSubList,
    19 [Plain, Plain] FlushVcdCache,
    /// The list that runs for each tile of a supertile.
    20 [Plain, Plain] GenericTileList(body: ListRange),
    21 [Plain, Plain] BranchToImplicitTileList(body: Byte),
    23 [Plain, Plain] SupertileCoordinates(body: Supertile),
    /// Clears for the next tile.
    25 [Plain, Missing] ClearTileBuffers(body: Clear),
    25 [Missing, Plain] ClearRenderTargets,
    26 [Plain, Plain] EndOfLoads,
    27 [Plain, Plain] EndOfTile,
    29 [Plain, Plain] Store(body: TileTransfer),
    30 [Plain, Plain] Load(body: TileTransfer),
    54 [Plain, Plain] InstanceId(body: Word),
    56 [Plain, Plain] PrimitiveListFormat(body: Byte),
    92 [Plain, Plain] OcclusionCounter(body: Address),
    119 [Plain, Plain] Layers(body: Layers),
    120 [Plain, Plain] BinningMode(body: BinningMode),
    121 [Sub(0), Sub(0)] RenderingMode(body: RenderingMode),
    121 [Sub(1), Missing] TargetTypes(body: TargetTypes),
    121 [Missing, Sub(2)] TargetConfig(body: TargetConfig),
    121 [Sub(2), Sub(1)] DepthStencilClear(body: DepthStencilClear),
    121 [Sub(3), Missing] ClearLow(body: ClearLow),
    121 [Sub(4), Sub(3)] ClearMiddle(body: ClearMiddle),
    121 [Sub(5), Sub(4)] ClearHigh(body: ClearHigh),
    122 [Plain, Plain] SupertileConfig(body: SupertileConfig),
    123 [Plain, Plain] TileListBase(body: TileListBase),
    124 [Plain, Plain] TileCoordinates(body: Tile),
    125 [Plain, Plain] ImplicitTileCoordinates,
    126 [Plain, Plain] TileListBlock(body: TileListBlock),
}
