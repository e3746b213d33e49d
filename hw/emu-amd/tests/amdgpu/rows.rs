//! Every row of the instruction table runs, in every form.

use crate::board::{Board, words};
use triskel_amd::compute::{Resources, ScratchRing};
use triskel_amd::descriptors::{Buffer, Image, ImageType};
use triskel_amd::formats::TexelFormat;
use triskel_amd::isa::{samples::samples, *};
use triskel_amd::tiling::{Surface, Tiling};
use triskel_gpu::format::{Format as Channels, Numeric};

/// Whether a sample can run among others. Tests of control flow and of the rules have the rest.
fn is_self_contained(sample: &Instruction) -> bool {
    let jumps = sample.op.has(Traits::BRANCHES) && sample.immediate != 0;
    let before_scratch =
        sample.op.format() == Format::Vmem && sample.segment() == Segment::Scratch && sample.immediate < 0;
    let far_load = sample.op.format() == Format::Smem && sample.src[1] == Operand::sgpr(40);
    !(jumps
        || before_scratch
        || far_load
        || matches!(sample.op, Op::s_endpgm | Op::s_setpc_b64 | Op::s_code_end | Op::s_clause))
}

#[test]
fn every_sample_runs() {
    for isa in Isa::ALL {
        let (board, generation) = (Board::new(isa), isa.generation());
        let (memory, ring) = (board.upload(&[0; 4096]), board.upload(&[0; 16384]));
        let format = TexelFormat::find(Channels::new(Numeric::Float, "R32")).unwrap().0;
        let surface = Surface {
            tiling: Tiling::K4S,
            volume: false,
            size: [8, 8, 1],
            levels: 1,
            samples: 1,
            element_bytes: 4,
            pitch: 0,
        };
        let image = words(Image::of(generation, memory.address, &surface, ImageType::D2, format).pack(generation));
        let buffer = words(Buffer::bytes(generation, memory.address + 4096, 256).pack(generation));
        let mut work = board.work(&[&ring.pointer()[..], &[0, 0], &buffer, &image].concat());
        work.resources = Resources::new(isa, samples::VGPRS, samples::SGPRS, 64 << 10, true);
        work.scratch = ScratchRing { waves: 1, wave_bytes: 16 << 10 };

        // The samples have their resource in s8, which is where the image descriptor starts.
        let prologue = board.assemble(&format!(
            "{}; s_mov_b64 s[48:49], s[8:9]; s_mov_b64 s[50:51], s[10:11]; s_mov_b64 s[24:25], 0; s_mov_b64 s[26:27], 0",
            generation.pick("s_mov_b64 flat_scratch, s[0:1]", "s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s0; s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s1"),
        ));
        let reset = |more: &str| {
            board.assemble(&format!(
                "s_waitcnt 0; s_mov_MASK EXEC, -1; s_mov_b32 m0, 0; s_mov_b32 s16, 0; v_mov_b32 v6, 0; {more}; s_nop 7"
            ))
        };
        let for_buffer = reset(
            "v_mov_b32 v7, 0; s_mov_b64 s[8:9], s[4:5]; s_mov_b64 s[10:11], s[6:7]; s_mov_b64 s[40:41], s[4:5]; s_mov_b64 s[42:43], s[6:7]",
        );
        let for_pointer = reset("v_mov_b32 v6, s4; v_mov_b32 v7, s5");
        let for_scratch = reset("s_mov_b32 s8, 0");
        let for_image = reset("s_mov_b64 s[8:9], s[48:49]; s_mov_b64 s[10:11], s[50:51]");

        let (mut code, mut count) = (prologue, 0);
        let ops = Op::ALL.iter().filter(|op| op.runs_on(generation));
        for sample in ops.flat_map(|&op| samples(isa, op)).filter(is_self_contained) {
            code.extend(match (sample.op.format(), sample.segment()) {
                (Format::Mimg, _) => &for_image,
                (Format::Vmem, Segment::Scratch) => &for_scratch,
                (Format::Vmem, Segment::Global) if !sample.src[2].is_some() => &for_pointer,
                _ => &for_buffer,
            });
            sample.encode(generation, &mut code);
            count += 1;
        }
        Instruction::control(Op::s_endpgm, 0).encode(generation, &mut code);
        assert_eq!(board.run_at(board.upload(&code).address, &work), Ok(()), "{isa:?}");
        let executed = board.file.gpu().counters().instructions as usize;
        assert!(count > 5000 && executed == instructions(generation, &code).count(), "{isa:?}: {count}, {executed}");
    }
}
