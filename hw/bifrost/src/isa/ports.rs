//! A tuple's register block: its FAU index, its reads, and the writes of the tuple before it.

use super::{Dest, Part, Rule};
use triskel_gpu::{layout, layout::bits};

/// The first tuple's block holds the last tuple's writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ports {
    pub fau: u8,
    /// Port 1 reads only beside port 0, and a higher register.
    pub reads: [Option<u8>; 3],
    pub fma: Option<Dest>,
    pub add: Option<Dest>,
}

layout! {
    struct Block[5] {
        fau: u8 = bits(0, 8),
        register3: u8 = bits(8, 6),
        register2: u8 = bits(14, 6),
        register0: u8 = bits(20, 5),
        register1: u8 = bits(25, 6),
        control: u8 = bits(31, 4),
    }
}

/// What ports 2 and 3 do: whether port 2 reads, and the parts of the FMA and ADD results that are written.
type Mode = (bool, Option<Part>, Option<Part>);

const LOW: Option<Part> = Some(Part::Low);
const HIGH: Option<Part> = Some(Part::High);
const WHOLE: Option<Part> = Some(Part::Whole);

/// The modes by number. From 16 up, the two register fields are equal, which outside the first tuple is how the
/// four-bit control field reaches them.
#[rustfmt::skip]
const MODES: [Option<Mode>; 28] = [
    None,
    Some((true, LOW, None)), Some((true, HIGH, None)), Some((true, WHOLE, None)),
    Some((true, None, LOW)), Some((true, None, HIGH)), Some((true, None, WHOLE)),
    Some((false, LOW, LOW)), Some((false, LOW, HIGH)), Some((false, LOW, WHOLE)),
    Some((false, HIGH, LOW)), Some((false, HIGH, HIGH)), Some((false, HIGH, WHOLE)),
    Some((false, WHOLE, LOW)), Some((false, WHOLE, HIGH)), Some((false, WHOLE, WHOLE)),
    Some((false, None, None)),
    Some((false, WHOLE, None)), Some((false, LOW, None)), Some((false, HIGH, None)),
    Some((true, None, None)),
    Some((false, None, WHOLE)), Some((false, None, LOW)), Some((false, None, HIGH)),
    Some((false, LOW, HIGH)), None, Some((false, HIGH, LOW)),
    Some((false, None, None)),
];
const FIRST_IDLE: usize = 16;

/// With port 1 off, its field holds port 0's sixth bit, this flag, and the control bits.
const PORT_0_OFF: u8 = 2;

impl Ports {
    pub fn encode(&self, first: bool) -> Result<u64, Rule> {
        let registers = [self.reads[2], self.fma.map(|dest| dest.register), self.add.map(|dest| dest.register)];
        let mut used = registers.into_iter().flatten();
        let (register2, register3) = (used.next().unwrap_or(0), used.next());
        let mode = (self.reads[2].is_some(), self.fma.map(|dest| dest.part), self.add.map(|dest| dest.part));
        let numbers = match register3 {
            _ if first && mode.1.is_some() && mode.2.is_some() => return Err(Rule::LastTupleWrites),
            _ if used.next().is_some() => return Err(Rule::Ports),
            Some(register3) if first || register3 != register2 => 0..FIRST_IDLE,
            _ if first => FIRST_IDLE..MODES.len(),
            _ => FIRST_IDLE + 1..MODES.len(),
        };
        let clash = if mode.0 { Rule::StaleRegister } else { Rule::DoubleWrite };
        let number = numbers.into_iter().find(|&number| MODES[number] == Some(mode)).ok_or(clash)? as u8;
        let control = if first { number & 7 | number >> 4 << 3 } else { number & 15 };
        let (register0, register1, control) = match self.reads {
            [Some(low @ ..32), Some(high), _] => (low, high, control),
            [Some(low), Some(high), _] => (63 - low, 63 - high, control),
            [Some(only), None, _] => (only & 31, control << 2 | only >> 5, 0),
            [None, ..] => (0, control << 2 | PORT_0_OFF, 0),
        };
        let register3 = register3.unwrap_or(register2);
        let mut word = [0; 8];
        word[..Block::SIZE]
            .copy_from_slice(&Block { fau: self.fau, register0, register1, register2, register3, control }.pack());
        Ok(u64::from_le_bytes(word))
    }

    pub fn decode(word: u64, first: bool) -> Result<Ports, Rule> {
        let [bytes @ .., _, _, _] = word.to_le_bytes();
        let Block { fau, register0, register1, register2, register3, control } = Block::unpack(&bytes)?;
        let (port0, port1, control) = match control {
            0 => ((register1 & PORT_0_OFF == 0).then_some(register0 | (register1 & 1) << 5), None, register1 >> 2),
            _ if register0 < register1 => (Some(register0), Some(register1), control),
            _ if register0 > register1 => (Some(63 - register0), Some(63 - register1), control),
            _ => return Err(Rule::PortEncoding),
        };
        let equal = register2 == register3;
        let number = usize::from(if first { control & 7 | control >> 3 << 4 } else { control + 16 * u8::from(equal) });
        let (reads, fma, add) = MODES.get(number).copied().flatten().ok_or(Rule::PortEncoding)?;
        if if first { number >= FIRST_IDLE && !equal } else { number == FIRST_IDLE } {
            return Err(Rule::PortEncoding);
        }
        Ok(Ports {
            fau,
            reads: [port0, port1, reads.then_some(register2)],
            fma: fma.map(|part| Dest { register: if add.is_some() { register2 } else { register3 }, part }),
            add: add.map(|part| Dest { register: register3, part }),
        })
    }
}
