//! The command processor. A packet ends before the next begins, so those that only wait or flush have nothing to do.

use crate::{Job, clock, dispatch};
use rustc_hash::FxHashMap;
use std::{thread, time::Duration};
use triskel_amd::{ADDRESS_MASK, compute::Initiator, packets::*, uapi::Engine};
use triskel_emu::Fault;

/// The registers that a submission has set, by byte address. It cannot rely on what an earlier one left.
#[derive(Default)]
pub struct Registers(FxHashMap<u32, u32>);

impl Registers {
    pub fn word(&self, address: u32) -> u32 {
        self.0.get(&address).copied().unwrap_or(0)
    }

    /// Consecutive registers, for unpacking.
    pub fn record<const BYTES: usize>(&self, first: u32) -> [u8; BYTES] {
        let mut record = [0; BYTES];
        for (bytes, address) in record.as_chunks_mut().0.iter_mut().zip((first..).step_by(4)) {
            *bytes = self.word(address).to_le_bytes();
        }
        record
    }

    /// An address that two registers hold, shifted right by 8.
    pub fn address(&self, first: u32) -> u64 {
        u64::from_le_bytes(self.record(first)) << 8 & ADDRESS_MASK
    }

    fn set(&mut self, first: u64, values: &[u8]) -> Result<(), Fault> {
        for (&bytes, address) in values.as_chunks().0.iter().zip((first..).step_by(4)) {
            let register = u32::try_from(address).ok().filter(|&register| Space::of(register).is_some());
            let register = register
                .ok_or_else(|| Fault::new(format_args!("register {address:#x} is not one that clients may set")))?;
            self.0.insert(register, u32::from_le_bytes(bytes));
        }
        Ok(())
    }
}

/// Runs indirect buffers, each given as its address and its words.
pub fn run(job: Job, engine: Engine, buffers: &[(u64, u32)]) -> Result<(), Fault> {
    let mut processor =
        Processor { job, engine, registers: Registers::default(), base: 0, predicate: true, packets: 0 };
    buffers.iter().try_for_each(|&(address, words)| processor.run_buffer(address, words, false))
}

struct Processor<'a> {
    job: Job<'a>,
    engine: Engine,
    registers: Registers,
    /// Of indirect dispatches on the graphics ring.
    base: u64,
    /// Whether predicated packets run.
    predicate: bool,
    packets: u64,
}

enum Flow {
    Next,
    Skip(u32),
    Enter(IndirectBuffer),
}

impl Processor<'_> {
    fn run_buffer(&mut self, address: u64, words: u32, is_called: bool) -> Result<(), Fault> {
        let extent =
            |address: u64, words: u32| (address & ADDRESS_MASK, (address & ADDRESS_MASK) + 4 * u64::from(words));
        let (mut next, mut end) = extent(address, words);
        let mut body = Vec::new();
        while next < end {
            let start = next;
            let within = |fault: Fault| fault.within(format_args!("packet at {start:#x}"));
            let header = self.fetch(start, end, &mut body).map_err(within)?;
            next += 4 + body.len() as u64;
            match self.execute(header, &body).map_err(within)? {
                Flow::Next => {}
                Flow::Skip(words) => next += 4 * u64::from(words),
                Flow::Enter(buffer) if buffer.chain => (next, end) = extent(buffer.address, buffer.words),
                Flow::Enter(_) if is_called || self.engine == Engine::Compute => {
                    return Err(within(Fault::new("only the graphics ring can call a buffer, and only one deep")));
                }
                Flow::Enter(buffer) => self.run_buffer(buffer.address, buffer.words, true)?,
            }
        }
        Ok(())
    }

    fn fetch(&mut self, address: u64, end: u64, body: &mut Vec<u8>) -> Result<Header, Fault> {
        // A packet is worth many instructions of a shader.
        self.packets += 1;
        if self.packets > self.job.gpu.options.watchdog / 16 {
            return Err(Fault::new(format_args!("the submission has not ended after {} packets", self.packets)));
        }
        self.job.gpu.keep_running()?;
        let word: u32 = self.job.memory.read(address)?;
        let header = Header::unpack(&word.to_le_bytes())?;
        body.resize(if word == PADDING { 0 } else { 4 * header.body_words as usize }, 0);
        if header.ty != 3 || address + 4 + body.len() as u64 > end {
            return Err(Fault::new(format_args!("{word:#010x} is not the header of a packet that fits in its buffer")));
        }
        self.job.memory.span_at(address).read_bytes(address + 4, body)?;
        Ok(header)
    }

    fn execute(&mut self, header: Header, body: &[u8]) -> Result<Flow, Fault> {
        let unknown = || Fault::new(format_args!("opcode {:#04x} is unknown or not emulated", header.opcode));
        let opcode = Opcode::from_repr(header.opcode).ok_or_else(unknown)?;
        if header.predicated && !self.predicate {
            return Ok(Flow::Next);
        }
        match opcode {
            Opcode::IndirectBuffer => return Ok(Flow::Enter(IndirectBuffer::unpack(record(body)?)?)),
            Opcode::CondExec => {
                let CondExec { address, words } = CondExec::unpack(record(body)?)?;
                return Ok(Flow::Skip(if self.read::<u32>(address)? == 0 { words } else { 0 }));
            }
            Opcode::SetShReg | Opcode::SetShRegIndex => self.set_registers(Space::Shader, body),
            Opcode::SetContextReg => self.set_registers(Space::Context, body),
            Opcode::SetUconfigReg | Opcode::SetUconfigRegIndex => self.set_registers(Space::Config, body),
            Opcode::LoadShRegIndex => self.load_registers(LoadShRegIndex::unpack(record(body)?)?),
            Opcode::SetBase => SetBase::unpack(record(body)?).map(|set| self.base = set.address).map_err(Fault::from),
            Opcode::SetPredication => self.set_predicate(SetPredication::unpack(record(body)?)?),
            Opcode::DispatchDirect => {
                let DispatchDirect { x, y, z, initiator } = DispatchDirect::unpack(record(body)?)?;
                dispatch::run(self.job, &self.registers, [x, y, z], initiator)
            }
            Opcode::DispatchIndirect if self.engine == Engine::Compute => {
                let DispatchIndirect { address, initiator } = DispatchIndirect::unpack(record(body)?)?;
                self.dispatch_indirect(address, initiator)
            }
            Opcode::DispatchIndirect => {
                let DispatchIndirectFromBase { offset, initiator } = DispatchIndirectFromBase::unpack(record(body)?)?;
                self.dispatch_indirect(self.base.wrapping_add(offset.into()), initiator)
            }
            Opcode::WriteData => self.write_data(WriteData::unpack(record(body)?)?, &body[WriteData::SIZE..]),
            Opcode::CopyData => self.copy_data(CopyData::unpack(record(body)?)?),
            Opcode::DmaData => self.dma(DmaData::unpack(record(body)?)?),
            Opcode::WaitRegMem => self.wait(WaitRegMem::unpack(record(body)?)?),
            Opcode::ReleaseMem => self.release(ReleaseMem::unpack(record(body)?)?),
            Opcode::Nop | Opcode::EventWrite | Opcode::AcquireMem | Opcode::PfpSyncMe => Ok(()),
            Opcode::ClearState | Opcode::ContextControl => Ok(()),
        }
        .map(|()| Flow::Next)
    }

    fn read<T: bytemuck::Pod>(&self, address: u64) -> Result<T, Fault> {
        Ok(self.job.memory.read(address & ADDRESS_MASK)?)
    }

    fn read_bytes(&self, address: u64, bytes: &mut [u8]) -> Result<(), Fault> {
        Ok(self.job.memory.span_at(address & ADDRESS_MASK).read_bytes(address & ADDRESS_MASK, bytes)?)
    }

    fn write_bytes(&self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        Ok(self.job.memory.span_at(address & ADDRESS_MASK).write_bytes(address & ADDRESS_MASK, bytes)?)
    }

    fn set_registers(&mut self, space: Space, body: &[u8]) -> Result<(), Fault> {
        let offset = u16::from_le_bytes(*record(body)?);
        self.registers.set(u64::from(space.addresses().start) + 4 * u64::from(offset), &body[4..])
    }

    fn load_registers(&mut self, load: LoadShRegIndex) -> Result<(), Fault> {
        let mut values = vec![0; 4 * load.words as usize];
        self.read_bytes(load.address, &mut values)?;
        self.registers.set((Space::Shader.addresses().start + 4 * load.register).into(), &values)
    }

    fn set_predicate(&mut self, set: SetPredication) -> Result<(), Fault> {
        self.predicate = match set.predicate {
            Predicate::Clear => true,
            Predicate::Bool32 => (self.read::<u32>(set.address)? != 0) == set.if_set,
            Predicate::Bool64 => (self.read::<u64>(set.address)? != 0) == set.if_set,
        };
        Ok(())
    }

    fn dispatch_indirect(&self, address: u64, initiator: Initiator) -> Result<(), Fault> {
        dispatch::run(self.job, &self.registers, self.read(address)?, initiator)
    }

    fn store(&mut self, target: Target, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        match target {
            Target::Register => self.registers.set(4 * u64::from(address as u32), bytes),
            _ => self.write_bytes(address, bytes),
        }
    }

    fn write_data(&mut self, write: WriteData, data: &[u8]) -> Result<(), Fault> {
        let last_word = &data[data.len().saturating_sub(4)..];
        self.store(write.target, write.address, if write.one_address { last_word } else { data })
    }

    fn copy_data(&mut self, copy: CopyData) -> Result<(), Fault> {
        let value = match copy.source {
            Place::Register => u64::from_le_bytes(self.registers.record(4 * (copy.from as u32 & 0x3ffff))),
            Place::Memory | Place::Cache if copy.two_words => self.read(copy.from)?,
            Place::Memory | Place::Cache => self.read::<u32>(copy.from)?.into(),
            Place::Immediate => copy.from,
            Place::Clock => clock(self.job.generation),
        };
        self.store(copy.target, copy.to, &value.to_le_bytes()[..if copy.two_words { 8 } else { 4 }])
    }

    fn dma(&self, dma: DmaData) -> Result<(), Fault> {
        const PIECE: usize = 64 << 10;
        if dma.target == DmaTarget::Nowhere {
            return Ok(());
        }
        let bytes = dma.bytes as usize;
        let mut staging = (dma.from as u32).to_le_bytes().repeat(bytes.min(PIECE).div_ceil(4));
        for done in (0..bytes).step_by(PIECE) {
            let piece = &mut staging[..PIECE.min(bytes - done)];
            if dma.source != DmaSource::Immediate {
                self.read_bytes(dma.from.wrapping_add(done as u64), piece)?;
            }
            self.write_bytes(dma.to.wrapping_add(done as u64), piece)?;
        }
        Ok(())
    }

    /// Waits for the host or another ring, as long as the kernel lets a graphics job run.
    fn wait(&self, wait: WaitRegMem) -> Result<(), Fault> {
        const PATIENCE: Duration = Duration::from_secs(10);
        let started = std::time::Instant::now();
        if !wait.in_memory {
            // Such registers report that the pipeline is idle, and it is.
            return Ok(());
        }
        while !wait.test.passes(self.read::<u32>(wait.address)? & wait.mask, wait.reference) {
            self.job.gpu.keep_running()?;
            if started.elapsed() > PATIENCE {
                return Err(Fault::new(format_args!(
                    "the word at {:#x} has not changed in {PATIENCE:?}",
                    wait.address
                )));
            }
            thread::sleep(Duration::from_micros(50).max(started.elapsed() / 64));
        }
        Ok(())
    }

    fn release(&self, release: ReleaseMem) -> Result<(), Fault> {
        match release.released {
            Released::Nothing => Ok(()),
            Released::Word => self.write_bytes(release.address, &(release.value as u32).to_le_bytes()),
            Released::TwoWords => self.write_bytes(release.address, &release.value.to_le_bytes()),
            Released::Clock => self.write_bytes(release.address, &clock(self.job.generation).to_le_bytes()),
        }
    }
}

fn record<const BYTES: usize>(body: &[u8]) -> Result<&[u8; BYTES], Fault> {
    body.first_chunk().ok_or_else(|| Fault::new(format_args!("the body is shorter than its {BYTES} bytes")))
}
