//! Uploads the texture, sampler and attribute tables of one dispatch. A missing descriptor's entry is empty.

use crate::texture::{self, Encoded};
use bytemuck::Zeroable;
use std::io;
use triskel_bifrost::descriptors::{Attribute, AttributeBuffer, Sampler, Texture};
use triskel_bifrost::jobs::{ALIGNMENT, Draw};
use triskel_compiler_api::bifrost::Abi;
use triskel_family::{Arena, Bindings, Slot};

pub fn upload(arena: &mut Arena, abi: &Abi, bindings: &dyn Bindings) -> io::Result<Draw> {
    let textures = abi.textures.iter().map(|&slot| texture(arena, bindings, slot)).collect::<io::Result<Vec<_>>>()?;
    let samplers: Vec<_> = abi.samplers.iter().map(|&slot| sampler(bindings, slot)).collect();
    let (mut attributes, mut buffers) = (Vec::new(), Vec::new());
    for &slot in &abi.images {
        let encoded = bindings.descriptor(slot).texture().map_or(Encoded::zeroed(), encoded);
        let attribute = Attribute::unpack(&encoded.attribute).map_err(io::Error::other)?;
        attributes.push(Attribute { buffer: buffers.len() as u32, ..attribute }.pack());
        buffers.extend(encoded.buffers);
    }
    // The hardware reads ahead until it finds an empty entry.
    buffers.extend((!buffers.is_empty()).then_some([0; AttributeBuffer::SIZE]));
    let mut table = |bytes: &[u8]| if bytes.is_empty() { Ok(0) } else { arena.upload(bytes, ALIGNMENT) };
    Ok(Draw {
        textures: table(textures.as_flattened())?,
        samplers: table(samplers.as_flattened())?,
        attributes: table(attributes.as_flattened())?,
        attribute_buffers: table(buffers.as_flattened())?,
        ..Draw::default()
    })
}

fn encoded(texture: &triskel_family::Texture) -> Encoded {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&texture.state))
}

fn texture(arena: &mut Arena, bindings: &dyn Bindings, slot: Slot) -> io::Result<[u8; Texture::SIZE]> {
    let descriptor = bindings.descriptor(slot);
    let Some(texture) = descriptor.texture().filter(|it| it.view.ty.is_some()) else { return Ok([0; _]) };
    let surfaces: Vec<_> = texture::surfaces(&texture.view).map(|surface| surface.pack()).collect();
    let known = Texture::unpack(&encoded(texture).texture).map_err(io::Error::other)?;
    Ok(Texture { surfaces: arena.upload(&surfaces, ALIGNMENT)?, ..known }.pack())
}

fn sampler(bindings: &dyn Bindings, slot: Option<Slot>) -> [u8; Sampler::SIZE] {
    let descriptor = slot.map(|slot| bindings.descriptor(slot)).unwrap_or_default();
    match descriptor.sampler() {
        Some(sampler) => bytemuck::pod_read_unaligned(bytemuck::cast_slice(&sampler.state)),
        None => texture::fetch_sampler().pack(),
    }
}
