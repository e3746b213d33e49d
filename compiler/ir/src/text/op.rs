//! How operations are spelled: a name, then its details, joined by dots.

use crate::*;
use bitflags::Flags;
use cranelift_entity::EntityRef;
use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

pub(super) fn name(named: impl Into<&'static str>) -> &'static str {
    named.into()
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Op::Const(bits) => write!(f, "{bits:#x}"),
            Op::Undef => write!(f, "undef"),
            Op::Parameter(number) => write!(f, "${number}"),
            Op::Phi => write!(f, "phi"),
            Op::Alu(alu) => write!(f, "{}", name(alu)),
            Op::Extract(index) => write!(f, "extract.{index}"),
            Op::Builtin(builtin) => write_builtin(f, builtin),
            Op::Descriptor(resource) => write!(f, "descriptor.{resource}"),
            Op::BufferSize => write!(f, "buffer_size"),
            Op::Load(access) => write!(f, "load.{access}"),
            Op::Store(access) => write!(f, "store.{access}"),
            Op::Atomic(atomic, space) => write!(f, "atomic.{}.{}", name(atomic), name(space)),
            Op::LoadLocal(path) => write!(f, "load_local.{path}"),
            Op::StoreLocal(path) => write!(f, "store_local.{path}"),
            Op::Image(image) => write!(f, "image.{image}"),
            Op::Subgroup(subgroup) => write!(f, "subgroup.{subgroup}"),
            Op::Barrier(Barrier { execution, visibility, memories }) => {
                write!(f, "barrier.{}.{}", name(execution), name(visibility))?;
                write_flags(f, memories)
            }
            Op::Native(Native { code, detail, effect, divergent }) => {
                write!(f, "native.{code}.{detail}.{}{}", name(effect), if divergent { ".divergent" } else { "" })
            }
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", name(self.space))?;
        if self.bytes != 4 {
            write!(f, ".bytes{}", self.bytes)?;
        }
        if self.count != 1 {
            write!(f, ".x{}", self.count)?;
        }
        if self.align != self.bytes {
            write!(f, ".align{}", self.align)?;
        }
        if self.misalignment != 0 {
            write!(f, ".plus{}", self.misalignment)?;
        }
        write_flags(f, self.flags)
    }
}

impl Display for ImageAccess {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.action {
            ImageAction::Gather(component) => write!(f, "gather.{component}")?,
            ImageAction::Atomic(atomic) => write!(f, "atomic.{}", name(atomic))?,
            action => write!(f, "{}", name(action))?,
        }
        write!(f, ".{}.{}.{}.{}", name(self.dim), name(self.lod), name(self.texel), name(self.format))?;
        write_flags(f, self.flags)
    }
}

impl Display for Subgroup {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", name(*self))?;
        match *self {
            Subgroup::Ballot(word) => write!(f, ".{word}"),
            Subgroup::Reduce(alu, cluster) => write!(f, ".{}.{cluster}", name(alu)),
            Subgroup::InclusiveScan(alu) | Subgroup::ExclusiveScan(alu) => write!(f, ".{}", name(alu)),
            _ => Ok(()),
        }
    }
}

fn write_builtin(f: &mut Formatter, mut builtin: Builtin) -> fmt::Result {
    write!(f, "{}", name(builtin))?;
    axis(&mut builtin).map_or(Ok(()), |axis| write!(f, ".{axis}"))
}

fn axis(builtin: &mut Builtin) -> Option<&mut u8> {
    use Builtin::*;
    match builtin {
        LocalInvocationId(axis) | GlobalInvocationId(axis) | WorkgroupId(axis) | NumWorkgroups(axis) => Some(axis),
        _ => None,
    }
}

fn write_flags(f: &mut Formatter, flags: impl Flags) -> fmt::Result {
    flags.iter_names().try_for_each(|(name, _)| write!(f, ".{}", name.to_lowercase()))
}

/// The type that an operation gives unless the text says otherwise.
pub(super) fn usual_type(op: Op) -> Type {
    match op {
        Op::Alu(alu) => alu.result_type(),
        Op::Descriptor(_) => Type::Descriptor,
        Op::Load(access) => access.result_type(),
        Op::Store(_) | Op::StoreLocal(_) | Op::Barrier(_) => Type::Void,
        Op::Image(image) => image.result_type(),
        Op::Subgroup(Subgroup::Elect | Subgroup::Any) => Type::Bool,
        _ => Type::Word,
    }
}

/// Reads a name such as `resource3`.
pub(super) fn entity<E: EntityRef>(prefix: &str, text: &str) -> Option<E> {
    Some(E::new(text.strip_prefix(prefix)?.parse::<u32>().ok().filter(|&index| index < u32::MAX)? as usize))
}

/// Reads any operation that does not float.
pub(super) fn parse_op(text: &str) -> Option<Op> {
    let mut details = Details(text.split('.').peekable());
    let op = match details.word()? {
        "phi" => Op::Phi,
        "extract" => Op::Extract(details.next()?),
        "descriptor" => Op::Descriptor(entity("resource", details.word()?)?),
        "buffer_size" => Op::BufferSize,
        "load" => Op::Load(details.access()?),
        "store" => Op::Store(details.access()?),
        "atomic" => Op::Atomic(details.next()?, details.next()?),
        "load_local" => Op::LoadLocal(entity("path", details.word()?)?),
        "store_local" => Op::StoreLocal(entity("path", details.word()?)?),
        "image" => Op::Image(details.image()?),
        "subgroup" => Op::Subgroup(details.subgroup()?),
        "barrier" => {
            Op::Barrier(Barrier { execution: details.next()?, visibility: details.next()?, memories: details.flags()? })
        }
        "native" => Op::Native(Native {
            code: details.next()?,
            detail: details.next()?,
            effect: details.next()?,
            divergent: details.0.next_if_eq(&"divergent").is_some(),
        }),
        other => other.parse().map(Op::Alu).ok().or_else(|| details.builtin(other).map(Op::Builtin))?,
    };
    details.word().is_none().then_some(op)
}

struct Details<'a>(std::iter::Peekable<std::str::Split<'a, char>>);

impl<'a> Details<'a> {
    fn word(&mut self) -> Option<&'a str> {
        self.0.next()
    }

    fn next<T: FromStr>(&mut self) -> Option<T> {
        self.word()?.parse().ok()
    }

    /// The number in a detail such as `align16`, if that comes next.
    fn numbered(&mut self, prefix: &str) -> Option<u8> {
        let number = self.0.peek()?.strip_prefix(prefix)?.parse().ok()?;
        self.0.next();
        Some(number)
    }

    fn flags<F: Flags>(&mut self) -> Option<F> {
        self.0.try_fold(F::empty(), |flags, word| Some(flags.union(F::from_name(&word.to_uppercase())?)))
    }

    fn builtin(&mut self, name: &str) -> Option<Builtin> {
        let mut builtin = name.parse().ok()?;
        if let Some(axis) = axis(&mut builtin) {
            *axis = self.next().filter(|&axis| axis < 3)?;
        }
        Some(builtin)
    }

    fn access(&mut self) -> Option<Access> {
        let space = self.next()?;
        let bytes = self.numbered("bytes").unwrap_or(4);
        let count = self.numbered("x").unwrap_or(1);
        let align = self.numbered("align").unwrap_or(bytes);
        let misalignment = self.numbered("plus").unwrap_or(0);
        Some(Access { space, bytes, count, align, misalignment, flags: self.flags()? })
    }

    fn image(&mut self) -> Option<ImageAccess> {
        let action = match self.next()? {
            ImageAction::Gather(_) => ImageAction::Gather(self.next()?),
            ImageAction::Atomic(_) => ImageAction::Atomic(self.next()?),
            action => action,
        };
        let (dim, lod, texel, format) = (self.next()?, self.next()?, self.next()?, self.next()?);
        Some(ImageAccess { action, dim, lod, texel, format, flags: self.flags()? })
    }

    fn subgroup(&mut self) -> Option<Subgroup> {
        Some(match self.next()? {
            Subgroup::Ballot(_) => Subgroup::Ballot(self.next()?),
            Subgroup::Reduce(..) => Subgroup::Reduce(self.next()?, self.next()?),
            Subgroup::InclusiveScan(_) => Subgroup::InclusiveScan(self.next()?),
            Subgroup::ExclusiveScan(_) => Subgroup::ExclusiveScan(self.next()?),
            plain => plain,
        })
    }
}
