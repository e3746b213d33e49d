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
    let steps = &program.steps[..];
    loop {
        let step = steps.get(*next).ok_or_else(|| broken(Rule::ProgramEnd, "the thread ran past its code"))?;
        *next += 1;
        let registers = &mut thread.registers;
        let (a, b, c) = (&registers[step.a], &registers[step.b], &registers[step.c]);
        if let Action::Alu(op) = step.action {
            registers[step.dest] = alu::operate(op, a, b, c);
            continue;
        }
        thread.registers[step.dest] = match step.action {
            Action::Alu(_) => continue,
            Action::Unpack(unpack) => alu::unpack(unpack, a),
            Action::Pack(pack) => alu::pack(pack, a, b),
            Action::Select => c.select(*a, *b),
            Action::AndNot => a.zip(*b, |a, b| a & !b),
            Action::Nor => a.zip(*b, |a, b| !(a | b)),
            Action::Test(test) => alu::test(test, a, b),
            Action::Spread => Lanes::splat(a.0[0]),
            Action::SpreadQuads => a.permute(|lane| lane & !3),
            Action::Multop => {
                registers[Register::RTOP] = a.zip(*b, u32::wrapping_mul).zip(alu::multiply_24(a, b), u32::wrapping_sub);
                POISON
            }
            Action::Umul24 => {
                alu::multiply_24(a, b).zip(std::mem::take(&mut registers[Register::RTOP]), u32::wrapping_add)
            }
            Action::ThreadId => Lanes::splat(thread.id),
            Action::LinkAddress => Lanes::splat(thread.link[0]),
            Action::LoadUniform => Lanes::splat(context.next_uniform(&mut thread.uniforms)?),
            Action::LoadUnifa => Lanes::splat(context.next_unifa(&mut thread.unifa)?),
            Action::TmuRead { beside_launch } => *thread.tmu.read(beside_launch)?,
            Action::TmuWait => {
                thread.tmu.wait();
                Lanes::default()
            }
            _ => match control(thread, program, context, step, until, next)? {
                Some(exit) => return Ok(exit),
                None => continue,
            },
        };
    }
}

/// The steps that write no register.
#[inline(always)]
fn control(
    thread: &mut Thread,
    program: &Program,
    context: &mut Context,
    step: &Step,
    until: u64,
    next: &mut usize,
) -> Result<Option<Exit>, Fault> {
    match step.action {
        Action::SetUnifa => thread.unifa = word_address(thread.registers[step.a].0[0])?,
        Action::TmuConfig => thread.tmu.configure(context.next_uniform(&mut thread.uniforms)?)?,
        Action::TmuWrite(magic) => {
            if magic == Magic::Tmuau {
                thread.tmu.set_general_config(context.next_uniform(&mut thread.uniforms)?);
            }
            let registers = &thread.registers;
            if magic.launches_tmu() {
                let (lanes, live) = (registers[step.c].bits(), registers[Register::COVERAGE].bits());
                thread.tmu.launch(context, magic, &registers[step.a], lanes, live)?;
            } else {
                thread.tmu.write(magic, &registers[step.a])?;
            }
        }
        Action::Sync => thread.syncing = true,
        Action::Branch(condition, lanes) => {
            let taken = passes(thread, condition, lanes);
            branch(thread, program, context, step.branch(), taken)?;
        }
        Action::Jump => {
            let Some((index, address)) = thread.taken.take_if(|(index, _)| *index == step.branch()) else {
                return Ok(None);
            };
            let site = &program.branches[index as usize];
            context.counters.instructions += u64::from(site.after - thread.counted_to);
            let Some((instruction, first_step)) = site.target else { return Ok(Some(Exit::Jump(address))) };
            (thread.counted_to, *next) = (instruction, first_step as usize);
            return Ok((context.counters.instructions >= until).then_some(Exit::Preempted));
        }
        Action::Switch { thrsw } => match thread.switches.step(thrsw) {
            None => {}
            Some(Switch::Yield) => return switch(thread, context),
            Some(Switch::End) => return end(thread, program, context, *next).map(Some),
        },
        _ => return Err(broken(Rule::Stage, "a compute shader cannot do this")),
    }
    Ok(None)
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
