//! The interpreter's loop.

use super::program::BranchSite;
use super::step::{Action, Register, Step};
use super::{Context, Lanes, POISON, Program, Thread, alu};
use crate::broken;
use triskel_emu::Fault;
use triskel_v3d::Version;
use triskel_v3d::qpu::{BranchCondition, BranchLanes, Magic, Rule, Switch, Target};

/// Why a thread stopped running.
pub enum Exit {
    Preempted,
    Barrier,
    /// A branch to an address outside the program.
    Jump(u32),
    End,
}

triskel_emu::vectorised! {
    /// Runs steps until an exit. A taken branch is one once the context has counted `until` instructions.
    pub fn run(thread: &mut Thread, program: &Program, context: &mut Context, until: u64) -> Result<Exit, Fault> {
        let mut next = thread.next_step as usize;
        let outcome = run_steps(thread, program, context, until, &mut next);
        thread.next_step = next as u32;
        outcome
    }
}

#[inline(always)]
fn run_steps(
    thread: &mut Thread,
    program: &Program,
    context: &mut Context,
    until: u64,
    next: &mut usize,
) -> Result<Exit, Fault> {
    let (steps, float) = (&program.steps[..], f32::from_bits);
    loop {
        let step = steps.get(*next).ok_or_else(|| broken(Rule::ProgramEnd, "the thread ran past its code"))?;
        *next += 1;
        let (a, b) = (&thread.registers[step.a], &thread.registers[step.b]);
        // Each arm stores its own result, which keeps that in a vector register.
        macro_rules! set {
            ($value:expr) => {
                thread.registers[step.dest] = $value
            };
        }
        match step.action {
            Action::Copy => set!(*a),
            Action::Add => set!(a.zip(*b, u32::wrapping_add)),
            Action::Sub => set!(a.zip(*b, u32::wrapping_sub)),
            Action::And => set!(a.zip(*b, |a, b| a & b)),
            Action::Or => set!(a.zip(*b, |a, b| a | b)),
            Action::Xor => set!(a.zip(*b, |a, b| a ^ b)),
            Action::AndNot => set!(a.zip(*b, |a, b| a & !b)),
            Action::Nor => set!(a.zip(*b, |a, b| !(a | b))),
            Action::Shl => set!(a.zip(*b, u32::wrapping_shl)),
            Action::Shr => set!(a.zip(*b, u32::wrapping_shr)),
            Action::Fadd => set!(a.zip_float(*b, |a, b| a + b)),
            Action::Fsub => set!(a.zip_float(*b, |a, b| a - b)),
            Action::Fmul => set!(a.zip_float(*b, |a, b| a * b)),
            Action::Equal => set!(a.compare(*b, |a, b| a == b)),
            Action::Less => set!(a.compare(*b, |a, b| (a as i32) < b as i32)),
            Action::Below => set!(a.compare(*b, |a, b| a < b)),
            Action::Carry => set!(a.compare(*b, |a, b| a > !b)),
            Action::FloatEqual => set!(a.compare(*b, |a, b| float(a) == float(b))),
            Action::FloatLess => set!(a.compare(*b, |a, b| float(a) < float(b))),
            Action::FloatAtMost => set!(a.compare(*b, |a, b| float(a) <= float(b))),
            Action::Select => set!(thread.registers[step.c].select(*a, *b)),
            Action::Alu(op) => set!(alu::operate(op, a, b, &thread.registers[step.c])),
            Action::Unpack(unpack) => set!(alu::unpack(unpack, a)),
            Action::Pack(pack) => set!(alu::pack(pack, a, b)),
            Action::Spread => set!(Lanes::splat(a.0[0])),
            Action::SpreadQuads => set!(a.permute(|lane| lane & !3)),
            Action::Multop => {
                let rest = a.zip(*b, u32::wrapping_mul).zip(alu::multiply_24(a, b), u32::wrapping_sub);
                thread.registers[Register::RTOP] = rest;
                set!(POISON);
            }
            Action::Umul24 => {
                set!(alu::multiply_24(a, b).zip(thread.registers[Register::RTOP], u32::wrapping_add));
                thread.registers[Register::RTOP] = Lanes::default();
            }
            Action::ThreadId => set!(Lanes::splat(thread.id)),
            Action::LinkAddress => set!(Lanes::splat(thread.link[0])),
            Action::LoadUniform => set!(Lanes::splat(context.next_uniform(&mut thread.uniforms)?)),
            Action::LoadUnifa => set!(Lanes::splat(context.next_unifa(&mut thread.unifa)?)),
            Action::SetUnifa => thread.unifa = word_address(a.0[0])?,
            Action::TmuRead { beside_launch } => set!(*thread.tmu.read(beside_launch)?),
            Action::TmuWait => {
                thread.tmu.wait();
                set!(Lanes::default());
            }
            Action::TmuConfig => thread.tmu.configure(context.next_uniform(&mut thread.uniforms)?)?,
            Action::TmuWrite(magic) => thread.tmu.write(magic, a)?,
            Action::TmuLaunch(magic) => launch(thread, context, magic, step)?,
            Action::Sync => thread.syncing = true,
            Action::Branch(condition, lanes) => {
                let taken = passes(thread, condition, lanes);
                branch(thread, program, context, step.branch(), taken)?;
            }
            Action::Jump => {
                if let Some(exit) = jump(thread, program, context, step.branch(), until, next) {
                    return Ok(exit);
                }
            }
            Action::Switch { thrsw } => match thread.switches.step(thrsw) {
                Some(Switch::Yield) if let Some(exit) = switch(thread, context)? => return Ok(exit),
                Some(Switch::End) => return end(thread, program, context, *next),
                _ => {}
            },
            Action::Unavailable => return Err(broken(Rule::Stage, "a compute shader cannot do this")),
        }
    }
}

triskel_emu::vectorised! {
    fn launch(thread: &mut Thread, context: &mut Context, magic: Magic, step: &Step) -> Result<(), Fault> {
        if magic == Magic::Tmuau {
            thread.tmu.set_general_config(context.next_uniform(&mut thread.uniforms)?);
        }
        let registers = &thread.registers;
        let (lanes, live) = (registers[step.c].bits(), registers[Register::COVERAGE].bits());
        thread.tmu.launch(context, magic, &registers[step.a], lanes, live)
    }
}

/// Ends the delay slots of a branch.
#[inline(always)]
fn jump(
    thread: &mut Thread,
    program: &Program,
    context: &mut Context,
    index: u32,
    until: u64,
    next: &mut usize,
) -> Option<Exit> {
    let (_, address) = thread.taken.take_if(|(taken, _)| *taken == index)?;
    let site = &program.branches[index as usize];
    context.counters.instructions += u64::from(site.after - thread.counted_to);
    let Some((instruction, first_step)) = site.target else { return Some(Exit::Jump(address)) };
    (thread.counted_to, *next) = (instruction, first_step as usize);
    (context.counters.instructions >= until).then_some(Exit::Preempted)
}

fn word_address(address: u32) -> Result<u32, Fault> {
    if address.is_multiple_of(4) {
        Ok(address)
    } else {
        Err(broken(Rule::Alignment, format_args!("uniforms at {address:#x}")))
    }
}

#[inline(always)]
fn passes(thread: &Thread, condition: BranchCondition, lanes: BranchLanes) -> bool {
    let set = thread.registers[Register::FLAG_A].bits();
    let counted = match lanes {
        BranchLanes::All => 0xffff,
        BranchLanes::LivePixels => thread.registers[Register::COVERAGE].bits(),
        BranchLanes::LiveQuads => crate::tmu::whole_quads(thread.registers[Register::COVERAGE].bits()),
    };
    match condition {
        BranchCondition::Always => true,
        BranchCondition::A0 => set & 1 != 0,
        BranchCondition::Na0 => set & 1 == 0,
        BranchCondition::AllA => !set & counted == 0,
        BranchCondition::AnyNa => !set & counted != 0,
        BranchCondition::AnyA => set & counted != 0,
        BranchCondition::AllNa => set & counted == 0,
    }
}

/// The delay slots consume no uniforms, so the stream can move at once.
#[inline(always)]
fn branch(thread: &mut Thread, program: &Program, context: &mut Context, index: u32, taken: bool) -> Result<(), Fault> {
    let BranchSite { branch, after, .. } = &program.branches[index as usize];
    let word = if branch.consumes_uniform() { context.next_uniform(&mut thread.uniforms)? } else { 0 };
    if !taken {
        return Ok(());
    }
    let (register, back) =
        (&thread.registers[Register(branch.register)], [program.address_of(*after), thread.uniforms]);
    let resolve = |target, side: usize, number: u32| match target {
        Target::Absolute => number,
        Target::Relative => back[side].wrapping_add(number),
        Target::Link => thread.link[side],
        // Lane 0 holds the code's address, and lane 1 the uniforms'. Silicon tests show that bit 2 of that is ignored.
        Target::Register => register.0[side] & !7,
    };
    thread.taken = Some((index, resolve(branch.target, 0, branch.offset as u32)));
    if let Some(target) = branch.uniforms {
        thread.uniforms = word_address(resolve(target, 1, word))?;
    }
    if branch.link {
        thread.link = back;
    }
    Ok(())
}

/// Under the strict rules a thread runs on until a barrier, but loses the accumulators, which the others could have
/// overwritten. Hand-written programs count on keeping them, and on threads that advance at the same pace.
#[inline(always)]
fn switch(thread: &mut Thread, context: &Context) -> Result<Option<Exit>, Fault> {
    let (at_barrier, lax) = (std::mem::take(&mut thread.syncing), context.launch.lax);
    if !lax && context.job.version == Version::V42 {
        (0..6).for_each(|index| thread.registers[Register::accumulator(index)] = POISON);
    }
    thread.tmu.switch(at_barrier, lax)?;
    Ok(if at_barrier { Some(Exit::Barrier) } else { lax.then_some(Exit::Preempted) })
}

fn end(thread: &Thread, program: &Program, context: &mut Context, next_step: usize) -> Result<Exit, Fault> {
    let after = program.starts.partition_point(|&start| (start as usize) < next_step) as u64;
    context.counters.instructions += after - u64::from(thread.counted_to);
    thread.tmu.end(context.launch.lax).map(|()| Exit::End)
}
