//! LLVM must agree with the encoder and the disassembler on every row of the table, in every form.

use triskel_amd::isa::{samples::samples, *};

fn every_sample(isa: Isa) -> Vec<Instruction> {
    let ops = Op::ALL.iter().filter(|op| op.runs_on(isa.generation()));
    ops.flat_map(|&op| {
        let found = samples(isa, op);
        assert!(op.variants().all(|variant| found.iter().any(|sample| sample.variant == variant)), "{op:?} on {isa:?}");
        found
    })
    .collect()
}

fn encoded(isa: Isa, instructions: &[Instruction]) -> Vec<u32> {
    let mut code = Vec::new();
    instructions.iter().for_each(|instruction| instruction.encode(isa.generation(), &mut code));
    code
}

#[test]
fn decoding_undoes_encoding() {
    for isa in Isa::ALL {
        for sample in every_sample(isa) {
            let code = encoded(isa, &[sample]);
            assert_eq!(code.len(), sample.words(isa.generation()), "{sample:?}");
            assert_eq!(Instruction::decode(isa.generation(), &code), Ok(sample), "{isa:?} {code:08x?}");
        }
    }
}

#[test]
fn llvm_disassembles_our_words_to_our_text() {
    for isa in Isa::ALL {
        llvm::compare(isa, &encoded(isa, &every_sample(isa))).unwrap_or_else(|error| panic!("{isa:?}: {error}"));
    }
}

/// This also shows that what we call legal is legal to LLVM.
#[test]
fn llvm_assembles_our_text_to_our_words() {
    for isa in Isa::ALL {
        let samples = every_sample(isa);
        let text: String = samples.iter().map(|sample| format!("{}\n", sample.display(isa))).collect();
        let theirs = llvm::assemble(isa, &text).unwrap_or_else(|error| panic!("{isa:?}: {error}"));
        let mut rest = &theirs[..];
        for sample in samples {
            let ours = encoded(isa, &[sample]);
            assert_eq!(rest.split_off(..ours.len()), Some(&ours[..]), "{isa:?}: {}", sample.display(isa));
        }
    }
}

#[test]
fn any_words_decode_or_are_refused() {
    let mut state = 1u64;
    for isa in Isa::ALL.into_iter().cycle().take(300_000) {
        let code: [u32; 5] = std::array::from_fn(|_| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 32) as u32 & (state >> 11 | 0xfffc_0000) as u32
        });
        if let Ok(instruction) = Instruction::decode(isa.generation(), &code) {
            assert_eq!(Instruction::decode(isa.generation(), &encoded(isa, &[instruction])), Ok(instruction));
            assert!(!instruction.display(isa).to_string().is_empty());
            if instruction.validate(isa).is_ok() {
                assert!((instruction.reads(isa) | instruction.writes(isa)).vgpr_count() <= 256);
            }
        }
    }
}
