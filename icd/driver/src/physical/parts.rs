//! Vulkan asks for one feature or property through several structures. The small ones repeat a run of fields from
//! the structure of a whole version, so one table says which bytes answer each.

/// Gives `All::part`, from rows of `Structure = first field => last field;`.
macro_rules! parts {
    ($all:ident: $($structure:ident = $($first:ident).+ $(=> $($last:ident).+)?;)+) => {
        impl $all {
            /// The bytes of `Self` that are laid out as the fields after this structure's header.
            pub fn part(structure_type: vk::StructureType) -> Option<std::ops::Range<usize>> {
                match structure_type {
                    $(<vk::$structure as vk::TaggedStructure>::STRUCTURE_TYPE => Some(const {
                        let first = parts!(@bytes $all, $($first).+);
                        let ends = [first.end $(, parts!(@bytes $all, $($last).+).end)?];
                        let end = ends[ends.len() - 1];
                        let size = size_of::<vk::BaseOutStructure>() + end - first.start;
                        assert!(size.next_multiple_of(align_of::<vk::$structure>()) == size_of::<vk::$structure>());
                        first.start..end
                    }),)+
                    _ => None,
                }
            }
        }
    };
    (@bytes $all:ident, $($field:ident).+) => {{
        let start = std::mem::offset_of!($all, $($field).+);
        start..start + $crate::physical::parts::field_size(|all: &$all| &all.$($field).+)
    }};
}

pub const fn field_size<All, Field>(_: fn(&All) -> &Field) -> usize {
    size_of::<Field>()
}
