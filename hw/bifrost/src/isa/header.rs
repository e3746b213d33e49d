//! What a clause says of itself and of the clause that follows.

use triskel_gpu::{field_enums, layout, layout::bits};

/// Slots 0 to 5 are for any message, and messages in flight may share one.
pub const GENERAL_SLOTS: u8 = 6;
/// Signalled when older fragments at this pixel have finished with depth.
pub const OLDER_DEPTH_SLOT: u8 = 6;
pub const OLDER_COLOUR_SLOT: u8 = 7;
pub const BARRIER_SLOT: u8 = 7;

field_enums! {
    enum Message {
        None,
        Varying,
        Attribute,
        Texture,
        VaryingTexture,
        Load,
        Store,
        Atomic,
        Barrier,
        Blend,
        Tile,
        DepthStencil = 12,
        Atest,
    }

    /// How the warp goes on. To reconverge is to take the lowest PC, and all the lanes that are there. A back-to-back
    /// clause keeps the execution unit for the next one in memory, so it cannot branch; Mesa emits none.
    enum Flow {
        End,
        Reconverge = 2,
        Continue,
        BackToBackReconverge,
        BackToBack,
    }

    enum Denormals {
        Keep,
        Flush = 2,
    }
}

layout! {
    struct Header[6] {
        denormals: Denormals = bits(5, 2),
        flow: Flow = bits(11, 3),
        /// Ends the lanes that are discarded or only helpers.
        terminate_discarded: bool = bits(15, 1),
        /// The next clause in memory may be the next to run.
        prefetch: bool = bits(16, 1),
        /// Before the next clause, messages in flight finish reading their staging registers.
        staging_barrier: bool = bits(17, 1),
        /// The first staging register of this clause's message.
        staging: u8 = bits(18, 6),
        /// A bit for each slot to wait for before the next clause.
        waits: u8 = bits(24, 8),
        /// The slot that this clause's message signals.
        slot: u8 = bits(32, 3),
        message: Message = bits(35, 5),
        next_message: Message = bits(40, 5),
    }
}

impl Flow {
    pub fn reconverges(self) -> bool {
        matches!(self, Flow::Reconverge | Flow::BackToBackReconverge)
    }

    pub fn is_back_to_back(self) -> bool {
        matches!(self, Flow::BackToBack | Flow::BackToBackReconverge)
    }
}
