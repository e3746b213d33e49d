//! The rules that hold within one clause.

use super::*;

impl Clause {
    /// Checks the rules that need no other clause, but for those that [`Clause::place`] finds.
    pub fn check(&self) -> Result<(), Rule> {
        let (last, earlier) = self.tuples.split_last().ok_or(Rule::Encoding)?;
        for (index, tuple) in self.tuples.iter().enumerate() {
            tuple.check(index.checked_sub(1).map(|index| &self.tuples[index]))?;
        }
        require(earlier.iter().all(|tuple| !tuple.add.op().ends_clause()), Rule::LastTuple)?;
        require(last.fma.dest.is_none() || last.add.dest.is_none(), Rule::LastTupleWrites)?;
        if let Some(branch) = self.branch() {
            let (flow, jumps) = (self.header.flow, branch.op() == Op::Jump);
            require(!(flow.is_back_to_back() || jumps && self.header.prefetch), Rule::Flow)?;
            require(jumps || flow != Flow::Continue, Rule::Reconverge)?;
        }
        self.check_message()
    }

    fn check_message(&self) -> Result<(), Rule> {
        let header = &self.header;
        let mut messages = (self.tuples.iter().enumerate())
            .filter_map(|(index, tuple)| Some((index, tuple, tuple.add.operation.message()?)));
        let Some((index, tuple, message)) = messages.next() else {
            require(header.message == Message::None, Rule::MessageType)?;
            return require(header.slot == 0, Rule::Slot);
        };
        require(messages.next().is_none(), Rule::OneMessage)?;
        let loads_depth = tuple.add.op() == Op::LoadTile && header.message == Message::DepthStencil;
        require(header.message == message || loads_depth, Rule::MessageType)?;
        let fixed_slot = tuple.add.operation.fixed_slot();
        require(fixed_slot.map_or(header.slot < GENERAL_SLOTS, |slot| slot == header.slot), Rule::Slot)?;
        require(message != Message::Barrier || header.waits >> BARRIER_SLOT & 1 != 0, Rule::Barrier)?;

        let Staging { reads, writes } = tuple.staging();
        require(usize::from(header.staging) + usize::from(reads.max(writes)) <= REGISTERS, Rule::RegisterRange)?;
        let (inputs, results) = self.staging_registers();
        let beside = Tuple { add: Instruction::NOP, ..*tuple }.writes();
        let later = &self.tuples[index + 1..];
        let (read, written) = later.iter().fold((0, beside), |(r, w), tuple| (r | tuple.reads(), w | tuple.writes()));
        require(read & results == 0 && written & (inputs | results) == 0, Rule::StagingInClause)
    }

    /// The masks of the registers that its message reads and writes.
    pub fn staging_registers(&self) -> (u64, u64) {
        let Staging { reads, writes } = self.message().map(Tuple::staging).unwrap_or_default();
        (register_mask(self.header.staging, reads), register_mask(self.header.staging, writes))
    }

    /// The masks of all the registers that it reads and writes.
    pub fn registers(&self) -> (u64, u64) {
        let add = |(reads, writes), tuple: &Tuple| (reads | tuple.reads(), writes | tuple.writes());
        self.tuples.iter().fold(self.staging_registers(), add)
    }
}

impl Tuple {
    /// Checks its ports, passthroughs and pairs, given the tuple before it in its clause.
    pub fn check(&self, previous: Option<&Tuple>) -> Result<(), Rule> {
        let previous = previous.unwrap_or(&Tuple::NOP);
        let pending = u32::from(previous.fma.dest.is_some()) + u32::from(previous.add.dest.is_some());
        require(self.reads().count_ones() <= 3.min(4 - pending), Rule::Ports)?;
        require(self.reads() & previous.writes() == 0, Rule::StaleRegister)?;
        if let (Some(fma), Some(add)) = (self.fma.dest, self.add.dest) {
            let halves = matches!((fma.part, add.part), (Part::Low, Part::High) | (Part::High, Part::Low));
            require(fma.register != add.register || halves, Rule::DoubleWrite)?;
        }
        for (unit, instruction) in self.instructions() {
            require(instruction.dest.is_none() || instruction.op().has_result(), Rule::NoResult)?;
            for (index, &source) in instruction.operands().iter().enumerate() {
                require(instruction.operation.reads(unit, index, source), Rule::SourceKind)?;
                let producer = match source {
                    // Mesa leaves this selector in the operand that a depth emission does not use.
                    Source::Fma if instruction.op() == Op::EmitDepthStencil => continue,
                    Source::Fma => &self.fma,
                    Source::PreviousFma => &previous.fma,
                    Source::PreviousAdd => &previous.add,
                    _ => continue,
                };
                require(producer.op().has_result(), Rule::Passthrough)?;
            }
        }
        require(self.is_paired(), Rule::Pair)
    }

    fn is_paired(&self) -> bool {
        use Op::*;
        match (self.fma.op(), self.add.op()) {
            (Atomic | AtomicOne, AtomicSend) | (WideAddLow, WideAddHigh) => true,
            (CubeMajor, CubeFace) => self.add.sources[0] == Source::Fma,
            (SegmentAdd, SegmentAdd) => self.fma.operation == self.add.operation,
            (SelectTable, _) => self.add.operation.message() == Some(Message::Attribute),
            (Atomic | AtomicOne | CubeMajor | SegmentAdd | WideAddLow, _) => false,
            (_, AtomicSend | CubeFace | SegmentAdd | WideAddHigh) => false,
            _ => true,
        }
    }
}
