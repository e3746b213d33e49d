//! The interpreter's loop, and the instructions that steer it.

use super::program::Site;
use super::step::{Action, scalars};
use super::{Broken, Program, Unit, Wave, crossing, float::Mode, memory, not_emulated, scalar, wide};
use crate::clock;
use triskel_amd::{ADDRESS_MASK, isa::*};
use triskel_emu::Fault;

/// Why a wave is no longer running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    End,
    Barrier,
    /// It lets the others and the watchdog have a turn.
    Yield,
}

/// A wave yields at the first branch that it takes after so many instructions.
const TURN: u64 = 1 << 16;

impl Wave {
    pub fn run(&mut self, program: &Program, unit: &mut Unit) -> Result<Stop, Fault> {
        let elsewhere = self.elsewhere.clone();
        let current = elsewhere.as_deref().unwrap_or(program);
        run_steps(self, current, unit)
            .map_err(|Broken(fault)| Fault::new(format_args!("{} {fault}", current.place(self.next_step - 1))))
    }

    /// Names the instruction that runs next, or the last one.
    pub fn place(&self, program: &Program) -> String {
        let current = self.elsewhere.as_deref().unwrap_or(program);
        current.place(self.next_step.min(current.steps.len() as u32 - 1))
    }

    #[inline(never)]
    fn check_pending(&self, site: &Site) -> Result<(), Broken> {
        let instruction = &site.instruction;
        let one_lane = instruction.op.has(Traits::ANY_LANE);
        let lanes = if one_lane { 1 << (self.offset(instruction.src[1]) % self.isa.lanes()) } else { self.exec() };
        let own = instruction.event().map(|event| (event, memory::half(instruction)));
        self.pending.check(&site.reads, &site.writes, lanes, own)
    }
}

fn run_steps(wave: &mut Wave, program: &Program, unit: &mut Unit) -> Result<Stop, Broken> {
    let (mut next, mut executed) = (wave.next_step as usize, 0);
    let outcome = loop {
        let step = &program.steps[next];
        let site = || &program.sites[step.site as usize];
        next += 1;
        executed += u64::from(step.is_first);
        if !wave.pending.is_empty()
            && step.is_first
            && site().touches.intersects(&wave.pending.registers)
            && let Err(broken) = wave.check_pending(site())
        {
            break Err(broken);
        }
        match step.action {
            Action::Lanes(function, ref operands) => function(wave, operands),
            Action::Wide { function, dst, ref src } => wide::run(wave, function, dst, src),
            Action::Shuffle { dst, src } => crossing::shuffle(wave, site().instruction.extra, dst, src),
            Action::Mirror { lanes, row } => crossing::mirror(wave, lanes, row),
            Action::Cross { src } => crossing::run(wave, &site().instruction, src),
            Action::Scalar { op, dst, is_wide, ref src } => scalar::run(wave, op, dst, is_wide, src),
            Action::Branch { on, if_zero, target } => {
                if (wave.mask(on) == 0) == if_zero {
                    next = target as usize;
                    if executed > TURN {
                        break Ok(Stop::Yield);
                    }
                }
            }
            Action::Wait(wait) => wave.pending.wait(wait),
            Action::Memory => {
                if let Err(broken) = memory::access(wave, unit, site()) {
                    break Err(broken);
                }
            }
            Action::Control => {
                wave.next_step = next as u32;
                if let Some(outcome) = control(wave, program, unit, &site().instruction).transpose() {
                    next = wave.next_step as usize;
                    break outcome;
                }
            }
            Action::Nothing => {}
        }
    };
    wave.next_step = next as u32;
    unit.counters.instructions += executed;
    outcome
}

#[inline(never)]
fn control(wave: &mut Wave, program: &Program, unit: &Unit, instruction: &Instruction) -> Result<Option<Stop>, Broken> {
    let Instruction { op, dst, src, immediate, literal, .. } = *instruction;
    let mode = u32::from(wave.mode.bits);
    match op {
        Op::s_endpgm => return Ok(Some(Stop::End)),
        Op::s_barrier => return Ok(Some(Stop::Barrier)),
        Op::s_sleep => return Ok(Some(Stop::Yield)),
        Op::s_setpc_b64 => {
            let target = wave.pair(src[0].0 as u8) & ADDRESS_MASK;
            let found = unit.job.programs.get(unit.job, unit.launch.allocation, program.base, target);
            let found = found.map_err(|fault| Broken(fault.within("leads to trouble")))?;
            (wave.next_step, wave.elsewhere) = (found.entry_step, Some(found));
            return Ok(Some(Stop::Yield));
        }
        Op::s_round_mode => wave.mode = Mode::new((mode & 0xf0 | immediate as u32 & 15) as u8, wave.mode.dx10_clamp),
        Op::s_denorm_mode => wave.mode = Mode::new((mode & 15 | (immediate as u32) << 4) as u8, wave.mode.dx10_clamp),
        Op::s_getreg_b32 => {
            let (shift, mask) = hardware_field(immediate);
            let value = (hardware_register(wave, unit, immediate)? & mask) >> shift;
            wave.set_scalar(scalar::destination(dst[0]), value);
        }
        _ => {
            let value = if src[0] == Operand::LITERAL { literal } else { wave.offset(src[0]) };
            let (shift, mask) = hardware_field(immediate);
            let changed = hardware_register(wave, unit, immediate)? & !mask | value << shift & mask;
            match immediate & 63 {
                MODE => wave.mode = Mode::new(changed as u8, changed >> 8 & 1 != 0),
                number @ (FLAT_SCRATCH_LOW | FLAT_SCRATCH_HIGH) => {
                    wave.set_scalar(scalars::FLAT_SCRATCH + number as u8 % 2, changed)
                }
                _ => {}
            }
        }
    }
    Ok(None)
}

const MODE: i32 = HWREG_FLOAT_MODE & 63;
const FLAT_SCRATCH_LOW: i32 = HWREG_FLAT_SCRATCH[0] & 63;
const FLAT_SCRATCH_HIGH: i32 = HWREG_FLAT_SCRATCH[1] & 63;
const SHADER_CYCLES: i32 = 29;

/// The lowest bit and the mask of what `s_getreg_b32` or `s_setreg_b32` names.
fn hardware_field(immediate: i32) -> (u32, u32) {
    let (shift, last) = (immediate as u32 >> 6 & 31, immediate as u32 >> 11);
    (shift, u32::MAX >> (31 - last) << shift)
}

fn hardware_register(wave: &Wave, unit: &Unit, immediate: i32) -> Result<u32, Broken> {
    match (immediate & 63, wave.isa != Isa::Gfx9) {
        (MODE, _) => Ok(u32::from(wave.mode.bits) | u32::from(wave.mode.dx10_clamp) << 8),
        (number @ (FLAT_SCRATCH_LOW | FLAT_SCRATCH_HIGH), true) => {
            Ok(wave.scalar(scalars::FLAT_SCRATCH + number as u8 % 2))
        }
        (SHADER_CYCLES, true) => Ok(clock(unit.job.generation) as u32 & 0xf_ffff),
        (number, _) => Err(not_emulated(format_args!("hardware register {number}"))),
    }
}
