//! Instructions that show every row of the table in every form, for tests of the encoder and the emulator.

use super::*;
use strum::IntoEnumIterator;

/// The registers that the samples name are below these.
pub const VGPRS: u32 = 64;
pub const SGPRS: u32 = 56;

/// Legal instructions with this op, the plainest first.
pub fn samples(isa: Isa, op: Op) -> Vec<Instruction> {
    let forms = op.variants().flat_map(|variant| match op.format() {
        Format::Vmem => memory(op, variant),
        Format::Mimg => images(isa, op, variant),
        _ => listed(isa, op, variant),
    });
    let flagged = |plain: Instruction| {
        Flags::all().iter().map(move |flag| Instruction { flags: plain.flags | flag, ..plain }).chain([plain])
    };
    let mut found: Vec<Instruction> = forms.collect();
    found.extend(found.clone().into_iter().take(3).flat_map(flagged));
    // The flag for the long form is redundant where that form is needed anyway.
    let is_canonical = |sample: &Instruction| {
        !sample.flags.contains(Flags::LONG)
            || op.format() == Format::Valu
                && !Instruction { flags: sample.flags - Flags::LONG, ..*sample }.is_long(isa.generation())
    };
    // The hardware has more halves and DPP on compares, but LLVM 19 does not.
    let is_known = |sample: &Instruction| {
        let moves_lanes = matches!(sample.extra, Extra::Dpp(_) | Extra::Dpp8 { .. });
        (sample.modifiers.op_sel == 0 || op.takes_op_sel(isa.generation()))
            && !(moves_lanes && op.results().first() == Some(&Type::Mask))
    };
    found.retain(|sample| sample.validate(isa).is_ok() && is_known(sample) && is_canonical(sample));
    found
}

/// For an op whose row lists all operands.
fn listed(isa: Isa, op: Op, variant: u8) -> Vec<Instruction> {
    let vector = op.is_valu() || op.format() == Format::Ds;
    let register = |slot: u32, ty: Type| match ty {
        Type::Mask => Operand::VCC,
        _ if vector && ty != Type::S32 => Operand::vgpr(slot * 5 + 1),
        _ if slot == 2 && op == Op::v_writelane_b32 => Operand::M0,
        _ => Operand::sgpr(if slot == 0 { 32 } else { slot * 8 }),
    };
    let dst: Vec<Operand> = op.results().iter().map(|&ty| register(0, ty)).collect();
    let src: Vec<Operand> = op.sources().iter().zip(1..).map(|(&ty, slot)| register(slot, ty)).collect();
    let mut plain = Instruction { variant, ..Instruction::new(op, &dst, &src) };
    match op {
        Op::v_swap_b32 => plain.dst = [src[1], src[0]],
        Op::s_getreg_b32 | Op::s_setreg_b32 | Op::s_setreg_imm32_b32 => plain.immediate = HWREG_FLOAT_MODE,
        Op::s_waitcnt_vscnt => plain.src[0] = Operand::NULL,
        _ if op.has(Traits::TIED) => plain.src[src.len() - 1] = dst[0],
        _ if op.writes_only_exec(isa.generation()) => plain.dst[0] = Operand::NONE,
        _ => {}
    }
    if let Some(index) = op.literal_source() {
        plain = with_source(plain, index, Operand::LITERAL);
    }
    let mut found = vec![plain];
    if variant <= 1 {
        found.extend(other_operands(plain));
        found.extend(other_immediates(plain));
        found.extend(modified(plain));
    }
    found
}

fn with_source(mut instruction: Instruction, index: usize, source: Operand) -> Instruction {
    instruction.src[index] = source;
    instruction.literal = if instruction.has_literal() { 0x1234 } else { 0 };
    instruction
}

fn other_operands(plain: Instruction) -> Vec<Instruction> {
    let mut found = Vec::new();
    for (index, &ty) in plain.op.sources().iter().enumerate() {
        let one = if ty == Type::F64 {
            1f64.to_bits()
        } else if ty == Type::F32 {
            1f32.to_bits().into()
        } else {
            0x3c00
        };
        let constants = [Operand::integer(-7), Operand::integer(64), Operand::inline(one, ty)];
        let others =
            [Operand::sgpr(40), Operand::LITERAL, Operand::NONE].into_iter().chain(constants.into_iter().flatten());
        found.extend(others.map(|source| with_source(plain, index, source)));
    }
    for index in (0..2).filter(|&index| plain.dst[index] == Operand::VCC) {
        let mut elsewhere = plain;
        elsewhere.dst[index] = Operand::sgpr(44);
        found.push(elsewhere);
    }
    found
}

fn other_immediates(plain: Instruction) -> Vec<Instruction> {
    let immediates: &[i32] = match plain.op {
        Op::s_waitcnt => &[0x0f70, 0xc07f, 0x4321, 0xcf7f],
        Op::ds_swizzle_b32 => &[0x801b, 0x041f, 0x1c1f, 0x00b8, 0x0455],
        Op::s_waitcnt_depctr => &[0xffe3, 0xfffe, 0xff83],
        _ if plain.immediate != 0 => &[],
        Op::s_endpgm | Op::s_barrier | Op::s_code_end => &[],
        _ if plain.op.format() == Format::Smem && plain.op.access() == Access::None => &[],
        _ if plain.op.format() == Format::Sopp => &[3, -3],
        _ => &[0x120, -0x120],
    };
    let forms = [plain, with_source(plain, 1, Operand::NONE)];
    forms.iter().flat_map(|&form| immediates.iter().map(move |&immediate| Instruction { immediate, ..form })).collect()
}

fn modified(plain: Instruction) -> Vec<Instruction> {
    let usual = plain.modifiers;
    let each_source = [1, 2, 4].into_iter().flat_map(|bit| {
        let high = Modifiers { op_sel_hi: usual.op_sel_hi ^ bit, ..usual };
        let high = if bit >> plain.op.sources().len() == 0 { high } else { usual };
        [Modifiers { neg: bit, ..usual }, Modifiers { abs: bit, ..usual }, Modifiers { op_sel: bit, ..usual }, high]
    });
    let result = [Modifiers { op_sel: 8, ..usual }, Modifiers { omod: 1, ..usual }, Modifiers { omod: 3, ..usual }];
    let mut found: Vec<Instruction> =
        each_source.chain(result).map(|modifiers| Instruction { modifiers, ..plain }).collect();

    let second = if plain.src[1].is_some() { Select::Word1 } else { Select::Dword };
    let integer = plain.op.sources().first().is_some_and(|ty| !ty.is_float());
    let parts = Sdwa { src: [Select::Byte2, second], sign_extend: [integer, false], ..Sdwa::default() };
    let mut extras = vec![
        Extra::Sdwa(parts),
        Extra::Sdwa(Sdwa { dst: Select::Word1, unused: Unused::Preserve, ..parts }),
        Extra::Dpp(Dpp { row_mask: 5, bank_mask: 0xa, bound_control: true, ..Dpp::new(Pattern::Quad(0x1b)) }),
        Extra::Dpp(Dpp { fetch_inactive: true, ..Dpp::new(Pattern::RowMirror) }),
        Extra::Dpp8 { lanes: 0o01234567, fetch_inactive: true },
    ];
    if plain.op == Op::v_mov_b32 {
        let patterns = Generation::ALL
            .map(|generation| (0x100..0x170).filter_map(move |code| Pattern::from_code(generation, code)));
        extras.extend(patterns.into_iter().flatten().map(|pattern| Extra::Dpp(Dpp::new(pattern))));
    }
    for extra in extras {
        let extended = Instruction { extra, ..plain };
        found.extend([extended, Instruction { modifiers: Modifiers { neg: 1, abs: 1, ..usual }, ..extended }]);
        found.push(Instruction { flags: Flags::CLAMP, ..extended });
        found.extend(
            other_operands(extended).into_iter().filter(|other| !other.src.iter().any(|source| source.is_inline())),
        );
    }
    found
}

/// The result and the data of a vector memory op, in each way that it can have them.
fn transfers(op: Op) -> Vec<(Operand, Operand)> {
    let (data, none) = (Operand::vgpr(1), Operand::NONE);
    match op.access() {
        Access::Store(..) => vec![(none, data)],
        Access::Atomic(_) => vec![(data, data), (none, data)],
        _ => vec![(data, none)],
    }
}

fn memory(op: Op, variant: u8) -> Vec<Instruction> {
    let (address, resource, none) = (Operand::vgpr(6), Operand::sgpr(8), Operand::NONE);
    let addressings = [
        (address, resource, Operand::ZERO, Flags::OFFEN),
        (address, resource, Operand::sgpr(16), Flags::IDXEN),
        (address, resource, Operand::ZERO, Flags::OFFEN | Flags::IDXEN),
        (none, resource, Operand::sgpr(16), Flags::empty()),
        (address, resource, none, Flags::empty()),
        (address, none, none, Flags::empty()),
        (none, resource, none, Flags::empty()),
        (none, none, none, Flags::empty()),
    ];
    let mut found = Vec::new();
    for (dst, data) in transfers(op) {
        for (address, resource, offset, flags) in addressings {
            let plain =
                Instruction { variant, flags, ..Instruction::new(op, &[dst], &[address, data, resource, offset]) };
            found.extend([plain, Instruction { immediate: 64, ..plain }, Instruction { immediate: -64, ..plain }]);
            found.push(Instruction { flags: flags | Flags::GLC | Flags::SLC, ..plain });
            found.push(Instruction { flags: flags | Flags::DLC, ..plain });
        }
    }
    found.push(Instruction::new(op, &[], &[]));
    found
}

fn images(isa: Isa, op: Op, variant: u8) -> Vec<Instruction> {
    let samples = op.has(Traits::SAMPLES);
    let dims = Dim::iter().filter(|&dim| match dim {
        _ if isa == Isa::Gfx9 => matches!(dim, Dim::D1 | Dim::D1Array),
        Dim::D2Msaa | Dim::D2MsaaArray => !samples && !matches!(op, Op::image_load_mip | Op::image_store_mip),
        _ => true,
    });
    let dmask = match op.access() {
        Access::Atomic(Atomic::CompareSwap) => 3,
        Access::Atomic(_) => 1,
        _ if op == Op::image_gather4 => 2,
        _ => 0b1011,
    };
    let sampler = if samples { Operand::sgpr(24) } else { Operand::NONE };
    let mut found = Vec::new();
    for (dim, (dst, data)) in dims.flat_map(|dim| transfers(op).into_iter().map(move |transfer| (dim, transfer))) {
        for flags in [Flags::empty(), Flags::A16] {
            let image = Image::new(dim, dmask);
            let operands = Instruction::new(op, &[dst], &[Operand::vgpr(6), data, Operand::sgpr(8), sampler]);
            let plain = Instruction { variant, flags, extra: Extra::Image(image), ..operands };
            let registers: Vec<u8> =
                (0..plain.image_address_size(isa.generation()) as u8).map(|place| 6 + 3 * place).collect();
            found.push(plain);
            if registers.len() <= 13 {
                found.push(Instruction { extra: Extra::Image(image.with_addresses(&registers)), ..plain });
            }
        }
    }
    found
}
