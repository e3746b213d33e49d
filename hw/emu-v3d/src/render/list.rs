//! Reading a control list, through its branches and sub-lists.

use crate::{Job, wild};
use triskel_emu::{Fault, Span};
use triskel_v3d::packets::{ListRange, Packet};

/// Sub-lists nest no deeper than this.
const MAX_DEPTH: usize = 2;
/// A packet counts as this many instructions towards the watchdog.
const PACKET_COST: u64 = 32;

pub struct List<'a> {
    job: Job<'a>,
    name: &'static str,
    next: u32,
    end: u32,
    prefetch: u32,
    span: Span<'a>,
    returns: Vec<u32>,
}

impl<'a> List<'a> {
    pub fn main(job: Job<'a>, name: &'static str, start: u32, end: u32) -> List<'a> {
        List {
            job,
            name,
            next: start,
            end,
            prefetch: job.version.control_list_prefetch(),
            span: Span::EMPTY,
            returns: Vec::new(),
        }
    }

    /// Mesa leaves no margin after these, so none is asked for.
    pub fn generic(job: Job<'a>, range: ListRange) -> List<'a> {
        List { prefetch: 0, ..List::main(job, "generic tile list", range.start, range.end) }
    }

    /// Hands each packet to `handle`, except those that only say where the next is.
    pub fn run(mut self, mut handle: impl FnMut(Packet) -> Result<(), Fault>) -> Result<(), Fault> {
        for _ in 0..self.job.gpu.options.watchdog / PACKET_COST {
            let address = self.next;
            if address == self.end {
                return Ok(());
            }
            self.step(&mut handle).map_err(|fault| fault.within(format_args!("{} at {address:#x}", self.name)))?;
        }
        Err(Fault::new(format_args!("the {} hangs: it never reaches its end", self.name)))
    }

    fn step(&mut self, handle: &mut impl FnMut(Packet) -> Result<(), Fault>) -> Result<(), Fault> {
        self.job.gpu.keep_running()?;
        match self.read()? {
            Packet::Nop => {}
            Packet::Halt => self.next = self.end,
            Packet::Branch(target) => self.next = target.address,
            Packet::BranchToSubList(_) if self.returns.len() == MAX_DEPTH => {
                return Err(Fault::new("sub-lists nest too deep"));
            }
            Packet::BranchToSubList(target) => self.returns.push(std::mem::replace(&mut self.next, target.address)),
            Packet::ReturnFromSubList => self.next = self.returns.pop().unwrap_or(self.end),
            packet => handle(packet)?,
        }
        Ok(())
    }

    fn read(&mut self) -> Result<Packet, Fault> {
        let (memory, address) = (self.job.memory, u64::from(self.next));
        let span = self.span.seek(memory, address, 1).map_err(wild)?;
        let mut bytes = [0; Packet::MAX_LEN];
        let available = (span.addresses().end - address).min(bytes.len() as u64);
        span.read_bytes(address, &mut bytes[..available as usize])?;
        let (packet, len) = Packet::decode(self.job.version, &bytes)
            .map_err(|why| Fault::from(why).within(format_args!("packet {}", bytes[0])))?;
        self.span
            .seek(memory, address, len as u64 + u64::from(self.prefetch))
            .map_err(|it| wild(it).within("prefetch"))?;
        self.next = self.next.wrapping_add(len as u32);
        Ok(packet)
    }
}
