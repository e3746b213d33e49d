//! Prints a shader.

use super::op::{name, usual_type};
use crate::{Alu, Binding, Exit, LoopHint, Op, Shader, Type, Value};
use cranelift_entity::SecondaryMap;
use std::fmt::{self, Display, Formatter};

/// Numbers the values in program order. The alternate form, `{:#}`, shows their own numbers instead.
impl Display for Shader {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut names = SecondaryMap::new();
        let listed = self.blocks.iter().flat_map(|(block, data)| data.phis.iter().chain(self.body(block)));
        for (number, &value) in listed.filter(|&&value| !f.alternate() && self.ty(value) != Type::Void).enumerate() {
            names[value] = Some(Value::from_u32(number as u32));
        }
        let printer = Printer { shader: self, names };
        printer.declarations(f)?;
        printer.blocks(f)
    }
}

impl Shader {
    /// Shows one instruction, with the values' own numbers.
    pub fn show(&self, value: Value) -> impl Display {
        let printer = Printer { shader: self, names: SecondaryMap::new() };
        fmt::from_fn(move |f| printer.instruction(f, value))
    }
}

struct Printer<'a> {
    shader: &'a Shader,
    names: SecondaryMap<Value, Option<Value>>,
}

impl Printer<'_> {
    fn declarations(&self, f: &mut Formatter) -> fmt::Result {
        let interface = &self.shader.interface;
        let [x, y, z] = interface.workgroup_size;
        writeln!(f, "workgroup {x} {y} {z}")?;
        for (space, bytes) in [("shared", interface.shared_bytes), ("scratch", interface.scratch_bytes)] {
            if bytes > 0 {
                writeln!(f, "{space} {bytes}")?;
            }
        }
        if interface.keeps_denormals {
            writeln!(f, "denormals")?;
        }
        for words in interface.constant_data.chunks(8) {
            write!(f, "constants")?;
            words.iter().try_for_each(|&word| write!(f, " {}", literal(word, false)))?;
            writeln!(f)?;
        }
        for (resource, Binding { set, binding, kind, count }) in &interface.resources {
            writeln!(f, "{resource} = {} set {set} binding {binding} count {count}", name(kind))?;
        }
        for (local, words) in &self.shader.locals {
            writeln!(f, "{local} = words {words}")?;
        }
        for (path, data) in &self.shader.paths {
            write!(f, "{path} = {} offset {}", data.local, data.offset)?;
            data.steps.iter().try_for_each(|step| write!(f, " stride {} length {}", step.stride, step.length))?;
            writeln!(f)?;
        }
        Ok(())
    }

    fn blocks(&self, f: &mut Formatter) -> fmt::Result {
        for (block, data) in &self.shader.blocks {
            write!(f, "{block}:")?;
            if data.hint != LoopHint::None {
                write!(f, " {}", name(data.hint))?;
            }
            if !data.phis.is_empty() {
                write!(f, " ; from")?;
                data.predecessors.iter().try_for_each(|from| write!(f, " {from}"))?;
            }
            for &value in data.phis.iter().chain(self.shader.body(block)) {
                write!(f, "\n  ")?;
                self.instruction(f, value)?;
            }
            match data.exit {
                Exit::Jump(target) => writeln!(f, "\n  jump {target}")?,
                Exit::Branch(condition, [then, otherwise]) => {
                    writeln!(f, "\n  branch {}, {then}, {otherwise}", self.operand(condition, false))?;
                }
                Exit::Return => writeln!(f, "\n  return")?,
            }
        }
        Ok(())
    }

    fn instruction(&self, f: &mut Formatter, value: Value) -> fmt::Result {
        let inst = self.shader.insts[value];
        if inst.ty != Type::Void {
            write!(f, "{} = ", self.names[value].unwrap_or(value))?;
        }
        if inst.ty != usual_type(inst.op) {
            write!(f, "{} ", name(inst.ty))?;
        }
        write!(f, "{}{}", if inst.exact { "exact " } else { "" }, inst.op)?;
        for (index, &arg) in self.shader.args(value).iter().enumerate() {
            let float = matches!(inst.op, Op::Alu(alu) if alu.reads_floats() && (alu, index) != (Alu::FLdexp, 1));
            write!(f, "{} {}", if index == 0 { "" } else { "," }, self.operand(arg, float))?;
        }
        Ok(())
    }

    fn operand(&self, value: Value, float: bool) -> impl Display {
        fmt::from_fn(move |f| match (self.shader.op(value), self.shader.ty(value)) {
            (Op::Const(bits), Type::Bool) => write!(f, "{}", bits != 0),
            (Op::Const(bits), _) => write!(f, "{}", literal(bits, float)),
            (Op::Undef, ty) if ty != Type::Word => write!(f, "undef.{}", name(ty)),
            (op, _) if op.floats() => write!(f, "{op}"),
            _ => write!(f, "{}", self.names[value].unwrap_or(value)),
        })
    }
}

fn literal(bits: u32, float: bool) -> impl Display {
    fmt::from_fn(move |f| match bits as i32 {
        _ if float && f32::from_bits(bits).is_finite() => write!(f, "{:?}", f32::from_bits(bits)),
        small @ -9999..=9999 => write!(f, "{small}"),
        _ => write!(f, "{bits:#x}"),
    })
}
