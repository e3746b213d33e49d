//! One stored program, the same in a file and in `VkPipelineCache` data.
//!
//! | Bytes | Content |
//! |---|---|
//! | 4 | The length of what follows the checksum, little-endian |
//! | 32 | The BLAKE3 checksum of it |
//! | 32 | The key |
//! | the rest | The program, in `postcard`'s format |

use super::Key;
use triskel_compiler::Program;

pub fn encode(key: &Key, program: &Program) -> Vec<u8> {
    let body = postcard::to_extend(program, key.to_vec()).expect("plain data serialises");
    [&(body.len() as u32).to_le_bytes()[..], blake3::hash(&body).as_bytes(), &body].concat()
}

/// The entries in these bytes, without those that are damaged.
pub fn decode(mut bytes: &[u8]) -> impl Iterator<Item = (Key, Program)> {
    let frames = std::iter::from_fn(move || {
        let length = u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?);
        Some((bytes.split_off(..blake3::OUT_LEN)?, bytes.split_off(..length as usize)?))
    });
    frames.filter(|(checksum, body)| blake3::hash(body) == **checksum).filter_map(|(_, body)| {
        let (key, program) = body.split_first_chunk()?;
        Some((*key, postcard::from_bytes(program).ok()?))
    })
}
