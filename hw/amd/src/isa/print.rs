//! The disassembler, in LLVM's syntax.

use super::*;
use std::fmt::{self, Display, Formatter, Write};

/// A line for each instruction, with its offset and words in a comment.
pub fn disassemble(isa: Isa, code: &[u32]) -> String {
    let mut text = String::new();
    for (index, decoded) in instructions(isa.generation(), code) {
        let (line, words) = match decoded {
            Ok(instruction) => (instruction.display(isa).to_string(), instruction.words(isa.generation())),
            Err(_) => (format!(".long {:#010x}", code[index]), 1),
        };
        let words: Vec<String> = code[index..index + words].iter().map(|word| format!("{word:08x}")).collect();
        _ = writeln!(text, "{line:<72} ; {:06x}: {}", 4 * index, words.join(" "));
    }
    text
}

impl Instruction {
    pub fn display(&self, isa: Isa) -> impl Display {
        Printer { isa, generation: isa.generation(), instruction: self }
    }
}

struct Printer<'a> {
    isa: Isa,
    generation: Generation,
    instruction: &'a Instruction,
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (operands, options) = match self.instruction.op.format() {
            Format::Valu | Format::Packed => (self.alu_operands(), self.vector_options()),
            Format::Sop1 | Format::Sop2 | Format::Sopc => (self.alu_operands(), Vec::new()),
            Format::Sopk => (self.constant_operands(), Vec::new()),
            Format::Sopp => (self.control_operand().into_iter().collect(), Vec::new()),
            Format::Smem => self.scalar_memory(),
            Format::Ds => (self.alu_operands(), self.data_share_options()),
            Format::Vmem => self.vector_memory(),
            Format::Mimg => self.image(),
        };
        f.write_str(&self.mnemonic())?;
        if !operands.is_empty() {
            write!(f, " {}", operands.join(", "))?;
        }
        options.iter().try_for_each(|option| write!(f, " {option}"))
    }
}

type Parts = Vec<String>;

impl Printer<'_> {
    fn mnemonic(&self) -> String {
        const CONDITIONS: [&str; 16] =
            ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"];
        const LODS: [&str; 8] = ["", "_cl", "_d", "_d_cl", "_l", "_b", "_b_cl", "_lz"];
        let Instruction { op, variant, extra, .. } = *self.instruction;
        let mut name = op.name(self.generation).to_owned();
        if op.has(Traits::COMPARES) {
            let integer_ne = variant == Condition::NE.0 && !op.sources()[0].is_float();
            let condition = if integer_ne { "ne" } else { CONDITIONS[usize::from(variant & 15)] };
            name.insert_str(name.len() - "f32".len(), &format!("{condition}_"));
        } else if let Some(SampleMode { lod, compare, offset }) = self.instruction.sample_mode() {
            let mode = [if compare { "_c" } else { "" }, LODS[lod as usize], if offset { "_o" } else { "" }];
            name.insert_str(name.trim_end_matches("_g16").len(), &mode.concat());
        } else if op.format() == Format::Vmem {
            name.insert_str(0, ["buffer_", "global_", "scratch_"][self.instruction.segment() as usize]);
        }
        let has_two_forms = op.has_short_form(self.generation) && !op.has(Traits::SHORT_ONLY);
        name + match extra {
            Extra::Sdwa(_) => "_sdwa",
            Extra::Dpp(_) | Extra::Dpp8 { .. } => "_dpp",
            _ if !has_two_forms => "",
            _ if self.instruction.is_long(self.generation) => "_e64",
            _ => "_e32",
        }
    }

    fn operand(&self, operand: Operand, size: u32, ty: Type) -> String {
        const FLOATS: [&str; 8] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"];
        let index = operand.index() as u32;
        let tuple = |file: &str| match size {
            0 | 1 => format!("{file}{index}"),
            _ => format!("{file}[{index}:{}]", index + size - 1),
        };
        let pair = |name: &str| [name, if size > 1 { "" } else { ["_lo", "_hi"][index as usize % 2] }].concat();
        match operand.0 {
            u16::MAX => "off".to_owned(),
            256.. => tuple("v"),
            _ if index < self.isa.sgprs() => tuple("s"),
            102 | 103 => pair("flat_scratch"),
            106 | 107 => pair("vcc"),
            124 => "m0".to_owned(),
            125 => "null".to_owned(),
            126 | 127 => pair("exec"),
            128..=208 => (operand.constant(Type::I64).unwrap_or(0) as i64).to_string(),
            240..=248 if ty == Type::I16 => format!("{:#x}", operand.constant(Type::F16).unwrap_or(0)),
            240..248 => FLOATS[index as usize - 240].to_owned(),
            248 => if size > 1 { "0.15915494309189532" } else { "0.15915494" }.to_owned(),
            251 => "src_vccz".to_owned(),
            252 => "src_execz".to_owned(),
            253 => "src_scc".to_owned(),
            255 => self.literal(ty),
            code => format!("reserved({code})"),
        }
    }

    /// A literal looks like the inline constant of the same value, if there is one.
    fn literal(&self, ty: Type) -> String {
        let bits = self.instruction.literal;
        let bits = if ty.is_16_bit() { bits & 0xffff } else { bits };
        let inline = Operand::inline(bits.into(), ty).filter(|_| ty != Type::F64);
        inline.map_or_else(|| format!("{bits:#x}"), |inline| self.operand(inline, 1, ty))
    }

    fn dst(&self, index: usize) -> String {
        self.operand(self.instruction.dst[index], self.instruction.dst_size(self.isa, index), Type::I32)
    }

    fn src(&self, index: usize) -> String {
        let Instruction { op, src, literal, .. } = *self.instruction;
        if op.literal_source() == Some(index) && op.is_valu() {
            return format!("{literal:#x}");
        }
        let listed = op.sources().get(index).filter(|_| !op.is_vector_memory());
        let ty = listed.copied().unwrap_or(Type::I32);
        self.operand(src[index], self.instruction.src_size(self.isa, index), if op.is_mix() { Type::F16 } else { ty })
    }

    fn alu_operands(&self) -> Parts {
        let Instruction { op, dst, .. } = *self.instruction;
        let swap = usize::from(op == Op::v_swap_b32);
        let results = (0..dst.len() - swap).filter(|&index| dst[index].is_some()).map(|index| self.dst(index));
        let sources = 0..op.sources().len() - usize::from(op.has(Traits::TIED)) - swap;
        results.chain(sources.map(|index| self.modified_source(index))).collect()
    }

    fn modified_source(&self, index: usize) -> String {
        let Instruction { op, modifiers, src, extra, .. } = *self.instruction;
        let has = |mask: u8| mask >> index & 1 != 0 && (op.format() == Format::Valu || op.is_mix());
        let text = self.src(index);
        let constant = src[index].is_inline() || src[index] == Operand::LITERAL;
        match (has(modifiers.neg), has(modifiers.abs)) {
            (true, true) => format!("-|{text}|"),
            (false, true) => format!("|{text}|"),
            (true, false) if constant => format!("neg({text})"),
            (true, false) => format!("-{text}"),
            _ if matches!(extra, Extra::Sdwa(sdwa) if sdwa.sign_extend.get(index) == Some(&true)) => {
                format!("sext({text})")
            }
            _ => text,
        }
    }

    fn vector_options(&self) -> Parts {
        let Instruction { op, modifiers, extra, .. } = *self.instruction;
        let sources = op.sources().len();
        let mut options = Vec::new();
        let mut list = |name: &str, mask: u8, default: u8, bits: &mut dyn Iterator<Item = usize>| {
            let bits: Vec<usize> = bits.collect();
            if bits.iter().any(|bit| (mask ^ default) >> bit & 1 != 0) {
                options.push(format!("{name}:{}", bracketed(bits.iter().map(|bit| mask >> bit & 1))));
            }
        };
        if op.format() == Format::Packed {
            list("op_sel", modifiers.op_sel, 0, &mut (0..sources));
            list("op_sel_hi", modifiers.op_sel_hi, if op.is_mix() { 0 } else { 7 }, &mut (0..sources));
            if !op.is_mix() {
                list("neg_lo", modifiers.neg, 0, &mut (0..sources));
                list("neg_hi", modifiers.abs, 0, &mut (0..sources));
            }
        } else if matches!(op, Op::v_permlane16_b32 | Op::v_permlanex16_b32) {
            list("op_sel", modifiers.op_sel, 0, &mut (0..2));
        } else {
            list("op_sel", modifiers.op_sel, 0, &mut (0..sources).chain([3]));
        }
        options.extend(self.flags(&[Flags::CLAMP]));
        options.extend(
            [None, Some("mul:2"), Some("mul:4"), Some("div:2")][usize::from(modifiers.omod & 3)].map(String::from),
        );
        match extra {
            Extra::Sdwa(selection) => options.extend(sub_dword(op, selection)),
            Extra::Dpp(lanes) => options.extend(data_parallel(lanes)),
            Extra::Dpp8 { lanes, fetch_inactive } => {
                options.push(format!("dpp8:{}", bracketed((0..8).map(|lane| lanes >> (3 * lane) & 7))));
                options.extend(fetch_inactive.then(|| "fi:1".to_owned()));
            }
            _ => {}
        }
        options
    }

    /// The names of those of `flags` that are set, in this order.
    fn flags(&self, flags: &[Flags]) -> Parts {
        let set = flags.iter().filter(|&&flag| self.instruction.memory_flags().contains(flag));
        set.flat_map(Flags::iter_names).map(|(name, _)| name.to_lowercase()).collect()
    }

    fn constant_operands(&self) -> Parts {
        let Instruction { op, dst, immediate, .. } = *self.instruction;
        match op {
            Op::s_getreg_b32 => vec![self.dst(0), self.hardware_register()],
            Op::s_setreg_b32 | Op::s_setreg_imm32_b32 => vec![self.hardware_register(), self.src(0)],
            _ => vec![if dst[0].is_some() { self.dst(0) } else { self.src(0) }, format!("{:#x}", immediate as u16)],
        }
    }

    fn hardware_register(&self) -> String {
        let immediate = self.instruction.immediate;
        let name = match (immediate & 63, self.generation) {
            (1, _) => "HW_REG_MODE".to_owned(),
            (20, Generation::Gfx10) => "HW_REG_FLAT_SCR_LO".to_owned(),
            (21, Generation::Gfx10) => "HW_REG_FLAT_SCR_HI".to_owned(),
            (29, Generation::Gfx10) => "HW_REG_SHADER_CYCLES".to_owned(),
            (number, _) => number.to_string(),
        };
        match (immediate >> 6 & 31, (immediate >> 11) + 1) {
            (0, 32) => format!("hwreg({name})"),
            (offset, width) => format!("hwreg({name}, {offset}, {width})"),
        }
    }

    fn control_operand(&self) -> Option<String> {
        let immediate = self.instruction.immediate as u16;
        Some(match self.instruction.op {
            Op::s_endpgm | Op::s_barrier | Op::s_code_end => return None,
            Op::s_waitcnt => self.counts(),
            Op::s_waitcnt_depctr => dependencies(immediate),
            Op::s_clause | Op::s_inst_prefetch | Op::s_round_mode => format!("{immediate:#x}"),
            _ => immediate.to_string(),
        })
    }

    fn counts(&self) -> String {
        let wait = self.instruction.wait(self.generation);
        let counters = [(Counter::Vm, "vmcnt"), (Counter::Exp, "expcnt"), (Counter::Lgkm, "lgkmcnt")];
        let waits = |counter| wait.count(self.generation, counter).is_some();
        let any = counters.iter().any(|&(counter, _)| waits(counter));
        let shown = counters.iter().filter(|&&(counter, _)| waits(counter) || !any);
        shown.map(|&(counter, name)| format!("{name}({})", wait.0[counter as usize])).collect::<Parts>().join(" ")
    }

    fn scalar_memory(&self) -> (Parts, Parts) {
        let Instruction { op, src, immediate, .. } = *self.instruction;
        let mut operands = self.alu_operands();
        let mut options = Vec::new();
        let offset = format!("{}{:#x}", if immediate < 0 { "-" } else { "" }, immediate.unsigned_abs());
        if op.access() != Access::None && !src[1].is_some() {
            operands[2] = if immediate == 0 && self.isa != Isa::Gfx9 { "null".to_owned() } else { offset };
        } else if immediate != 0 {
            options.push(format!("offset:{offset}"));
        }
        options.extend(self.flags(&[Flags::GLC, Flags::DLC]));
        (operands, options)
    }

    fn data_share_options(&self) -> Parts {
        let offset = self.instruction.immediate;
        match self.instruction.op.access() {
            Access::Load(Piece::Pair(_), _) | Access::Store(Piece::Pair(_), _) => {
                [nonzero("offset0", offset & 0xff), nonzero("offset1", offset >> 8)].concat()
            }
            _ if self.instruction.op == Op::ds_swizzle_b32 && offset != 0 => {
                vec![format!("offset:{}", swizzle(offset))]
            }
            _ => nonzero("offset", offset),
        }
    }

    /// The register that a buffer or image instruction loads to, stores from, or both.
    fn data(&self) -> String {
        if self.instruction.src[1].is_some() { self.src(1) } else { self.dst(0) }
    }

    fn vector_memory(&self) -> (Parts, Parts) {
        let Instruction { op, dst, src, immediate, .. } = *self.instruction;
        let operands = match self.instruction.segment() {
            _ if op.access() == Access::None => Vec::new(),
            Segment::Buffer => vec![self.data(), self.src(0), self.src(2), self.src(3)],
            _ => {
                let (result, data) = (dst[0].is_some().then(|| self.dst(0)), src[1].is_some().then(|| self.src(1)));
                [result, Some(self.src(0)), data, Some(self.src(2))].into_iter().flatten().collect()
            }
        };
        let caching = self.flags(&[Flags::GLC, Flags::SLC, Flags::DLC]);
        (operands, [self.flags(&[Flags::IDXEN, Flags::OFFEN]), nonzero("offset", immediate), caching].concat())
    }

    fn image(&self) -> (Parts, Parts) {
        const DIMS: [&str; 8] = ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"];
        let src = self.instruction.src;
        let image = self.instruction.image().copied().unwrap_or(Image::new(Dim::D1, 0));
        let address = match image.scattered() {
            _ if self.isa == Isa::Gfx9 => self.operand(src[0], self.least_addresses(), Type::I32),
            [] => self.src(0),
            rest => format!("[{}{}]", self.src(0), rest.iter().map(|index| format!(", v{index}")).collect::<String>()),
        };
        let mut operands = vec![self.data(), address, self.src(2)];
        operands.extend(src[3].is_some().then(|| self.src(3)));
        let mut options = vec![format!("dmask:{:#x}", image.dmask)];
        options.extend((self.isa != Isa::Gfx9).then(|| format!("dim:SQ_RSRC_IMG_{}", DIMS[image.dim as usize])));
        options.extend(self.flags(&[Flags::UNORM, Flags::GLC, Flags::SLC, Flags::DLC, Flags::A16]));
        options.extend((self.isa == Isa::Gfx9 && image.dim.has_layers()).then(|| "da".to_owned()));
        options.extend(self.flags(&[Flags::D16]));
        (operands, options)
    }

    /// GFX9's encoding does not tell how many addresses there are, so the text has the fewest that the op can take.
    fn least_addresses(&self) -> u32 {
        self.instruction.sample_mode().map_or(1, |SampleMode { lod, compare, offset }| {
            1 + [offset, compare, lod.has_bias(), lod.has_gradients()].into_iter().map(u32::from).sum::<u32>()
        })
    }
}

fn nonzero(name: &str, value: i32) -> Parts {
    if value == 0 { Vec::new() } else { vec![format!("{name}:{value}")] }
}

/// The counters of `s_waitcnt_depctr` that are waited for, if no other bit is set.
fn dependencies(immediate: u16) -> String {
    const FIELDS: [(&str, u16); 7] = [
        ("hold_cnt", 0x80),
        ("sa_sdst", 0x1),
        ("va_vdst", 0xf000),
        ("va_sdst", 0xe00),
        ("va_ssrc", 0x100),
        ("va_vcc", 0x2),
        ("vm_vsrc", 0x1c),
    ];
    if immediate & 0x60 != 0 {
        return format!("{immediate:#x}");
    }
    let shown = FIELDS.iter().filter(|&&(_, mask)| immediate & mask != mask || immediate == 0xff9f);
    let counts = shown.map(|(name, mask)| format!("depctr_{name}({})", (immediate & mask) >> mask.trailing_zeros()));
    counts.collect::<Parts>().join(" ")
}

fn bracketed(items: impl Iterator<Item = impl Display>) -> String {
    format!("[{}]", items.map(|item| item.to_string()).collect::<Parts>().join(","))
}

fn sub_dword(op: Op, selection: Sdwa) -> Parts {
    let name = |select| ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"][select as usize];
    let mut options = Vec::new();
    if op.results().first() != Some(&Type::Mask) {
        options.push(format!("dst_sel:{}", name(selection.dst)));
        options.push(format!("dst_unused:UNUSED_{}", ["PAD", "SEXT", "PRESERVE"][selection.unused as usize]));
    }
    options
        .extend((0..op.sources().len().min(2)).map(|index| format!("src{index}_sel:{}", name(selection.src[index]))));
    options
}

fn data_parallel(lanes: Dpp) -> Parts {
    let pattern = match lanes.pattern {
        Pattern::Quad(picks) => format!("quad_perm:{}", bracketed((0..4).map(|lane| picks >> (2 * lane) & 3))),
        Pattern::RowLeft(count) => format!("row_shl:{count}"),
        Pattern::RowRight(count) => format!("row_shr:{count}"),
        Pattern::RowRotateRight(count) => format!("row_ror:{count}"),
        Pattern::RowMirror => "row_mirror".to_owned(),
        Pattern::RowHalfMirror => "row_half_mirror".to_owned(),
        Pattern::WaveLeft => "wave_shl:1".to_owned(),
        Pattern::WaveRotateLeft => "wave_rol:1".to_owned(),
        Pattern::WaveRight => "wave_shr:1".to_owned(),
        Pattern::WaveRotateRight => "wave_ror:1".to_owned(),
        Pattern::Broadcast15 => "row_bcast:15".to_owned(),
        Pattern::Broadcast31 => "row_bcast:31".to_owned(),
        Pattern::RowShare(lane) => format!("row_share:{lane}"),
        Pattern::RowXor(mask) => format!("row_xmask:{mask}"),
    };
    let masks = vec![pattern, format!("row_mask:{:#x}", lanes.row_mask), format!("bank_mask:{:#x}", lanes.bank_mask)];
    [masks, nonzero("bound_ctrl", lanes.bound_control.into()), nonzero("fi", lanes.fetch_inactive.into())].concat()
}

/// The pattern of `ds_swizzle_b32`: lanes within a quad, or masks that are applied to the lane's number.
fn swizzle(pattern: i32) -> String {
    let (and, or, xor) = (pattern & 31, pattern >> 5 & 31, pattern >> 10 & 31);
    let group = 32 - and;
    let arguments = match pattern >> 8 {
        0x80 => format!("QUAD_PERM,{},{},{},{}", pattern & 3, pattern >> 2 & 3, pattern >> 4 & 3, pattern >> 6 & 3),
        0x81.. => return pattern.to_string(),
        _ if and == 31 && or == 0 && xor.count_ones() == 1 => format!("SWAP,{xor}"),
        _ if and == 31 && or == 0 && xor > 0 && (xor + 1).count_ones() == 1 => format!("REVERSE,{}", xor + 1),
        _ if group > 1 && group.count_ones() == 1 && or < group && xor == 0 => format!("BROADCAST,{group},{or}"),
        _ => {
            let (from_zero, from_one) = (or ^ xor, (and | or) ^ xor);
            let letter = |bit: i32| ['0', 'p', 'i', '1'][((from_zero >> bit & 1) * 2 + (from_one >> bit & 1)) as usize];
            format!("BITMASK_PERM,\"{}\"", (0..5).rev().map(letter).collect::<String>())
        }
    };
    format!("swizzle({arguments})")
}
