//! Reads a shader's text as it stands, with nothing folded.

use super::op::{entity, parse_op, usual_type};
use crate::{Binding, Block, BlockData, Exit, Op, PathData, Shader, Step, Type, Value};
use rustc_hash::FxHashMap;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct ParseError {
    pub line: usize,
    pub problem: String,
}

/// Checks the syntax only; [`Shader::validate`] checks the rest.
impl FromStr for Shader {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Shader, ParseError> {
        let mut parser = Parser::default();
        for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            let code = line.split(';').next().unwrap_or_default();
            let words: Vec<_> = code.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
            parser.line = index + 1;
            parser.read(&words).ok_or_else(|| parser.error(format!("cannot read `{}`", code.trim())))?;
        }
        parser.link()?;
        Ok(parser.shader)
    }
}

#[derive(Default)]
struct Parser<'a> {
    shader: Shader,
    line: usize,
    names: FxHashMap<&'a str, Value>,
    floating: FxHashMap<(Op, Type), Value>,
    /// Operands are looked up at the end, since a phi's may come later.
    operands: Vec<(usize, Value, Vec<&'a str>)>,
    exit_lines: Vec<usize>,
}

impl<'a> Parser<'a> {
    fn error(&self, problem: String) -> ParseError {
        ParseError { line: self.line, problem }
    }

    fn read(&mut self, words: &[&'a str]) -> Option<()> {
        let open = self.exit_lines.len() < self.shader.blocks.len();
        match *words {
            [] => Some(()),
            [label, ref hint @ ..] if label.ends_with(':') && !open => self.block(label, hint),
            _ if self.shader.blocks.is_empty() => self.declaration(words),
            _ if !open => None,
            ["return"] => self.exit(Exit::Return),
            ["jump", target] => self.exit(Exit::Jump(entity("b", target)?)),
            ["branch", condition, then, otherwise] => {
                let condition = self.operand(condition)?;
                self.exit(Exit::Branch(condition, [entity("b", then)?, entity("b", otherwise)?]))
            }
            [name, "=", ref rest @ ..] if name.starts_with('%') => {
                let value = self.instruction(rest)?;
                self.names.insert(name, value).is_none().then_some(())
            }
            _ => self.instruction(words).map(drop),
        }
    }

    fn declaration(&mut self, words: &[&str]) -> Option<()> {
        let Shader { interface, locals, paths, .. } = &mut self.shader;
        match *words {
            ["workgroup", x, y, z] => interface.workgroup_size = [literal(x)?, literal(y)?, literal(z)?],
            ["shared", bytes] => interface.shared_bytes = literal(bytes)?,
            ["scratch", bytes] => interface.scratch_bytes = literal(bytes)?,
            ["denormals"] => interface.keeps_denormals = true,
            ["constants", ref data @ ..] => {
                interface.constant_data.extend(data.iter().map(|word| literal(word)).collect::<Option<Vec<_>>>()?);
            }
            [name, "=", kind, "set", set, "binding", binding, "count", count] => {
                let (set, binding, count) = (literal(set)?, literal(binding)?, literal(count)?);
                let resource = interface.resources.push(Binding { set, binding, kind: kind.parse().ok()?, count });
                entity("resource", name).filter(|named| resource.eq(named))?;
            }
            [name, "=", "words", words] => {
                let local = locals.push(literal(words)?);
                entity("local", name).filter(|named| local.eq(named))?;
            }
            [name, "=", local, "offset", offset, ref steps @ ..] => {
                let step = |words: &[&str]| match *words {
                    ["stride", stride, "length", length] => {
                        Some(Step { stride: literal(stride)?, length: literal(length)? })
                    }
                    _ => None,
                };
                let steps = steps.chunks(4).map(step).collect::<Option<_>>()?;
                let path = paths.push(PathData { local: entity("local", local)?, offset: literal(offset)?, steps });
                entity("path", name).filter(|named| path.eq(named))?;
            }
            _ => return None,
        }
        Some(())
    }

    fn block(&mut self, label: &str, hint: &[&str]) -> Option<()> {
        let hint = hint.first().unwrap_or(&"none").parse().ok()?;
        let start = self.shader.order.len() as u32;
        let block = self.shader.blocks.push(BlockData { body: start..start, hint, ..BlockData::default() });
        (entity("b", label.strip_suffix(':')?) == Some(block)).then_some(())
    }

    fn exit(&mut self, exit: Exit) -> Option<()> {
        let (_, data) = self.shader.blocks.last_mut()?;
        (data.exit, data.body.end) = (exit, self.shader.order.len() as u32);
        self.exit_lines.push(self.line);
        Some(())
    }

    fn instruction(&mut self, mut words: &[&'a str]) -> Option<Value> {
        let ty = words.first()?.parse().ok();
        words = &words[usize::from(ty.is_some())..];
        let exact = *words.first()? == "exact";
        let (op, args) = words[usize::from(exact)..].split_first()?;
        let op = parse_op(op).filter(|_| args.len() <= usize::from(u16::MAX))?;
        let itself = vec![self.shader.insts.next_key(); args.len()];
        let value = self.shader.create(op, ty.unwrap_or(usual_type(op)), exact, &itself);
        self.operands.push((self.line, value, args.to_vec()));
        match op {
            Op::Phi => self.shader.blocks.last_mut()?.1.phis.push(value),
            _ => self.shader.order.push(value),
        }
        Some(value)
    }

    fn operand(&mut self, text: &str) -> Option<Value> {
        let (op, ty) = match text {
            _ if text.starts_with('%') => return self.names.get(text).copied(),
            _ if text.starts_with('$') => (Op::Parameter(text[1..].parse().ok()?), Type::Word),
            "true" | "false" => (Op::Const((text == "true").into()), Type::Bool),
            "undef" => (Op::Undef, Type::Word),
            _ => match text.strip_prefix("undef.") {
                Some(ty) => (Op::Undef, ty.parse().ok()?),
                None => (Op::Const(literal(text)?), Type::Word),
            },
        };
        Some(*self.floating.entry((op, ty)).or_insert_with(|| self.shader.create(op, ty, false, &[])))
    }

    fn link(&mut self) -> Result<(), ParseError> {
        if self.exit_lines.len() < self.shader.blocks.len().max(1) {
            return Err(self.error("the text ends before its last block does".into()));
        }
        for (line, value, operands) in std::mem::take(&mut self.operands) {
            self.line = line;
            for (index, text) in operands.into_iter().enumerate() {
                let operand = self.operand(text).ok_or_else(|| self.error(format!("there is no value `{text}`")))?;
                self.shader.args_mut(value)[index] = operand;
            }
        }
        for (block, &line) in self.shader.blocks.keys().zip(&self.exit_lines) {
            let exit = self.shader.blocks[block].exit;
            for &target in exit.targets() {
                let missing = |target: Block| ParseError { line, problem: format!("there is no block `{target}`") };
                self.shader.blocks.get_mut(target).ok_or_else(|| missing(target))?.predecessors.push(block);
            }
        }
        Ok(())
    }
}

fn literal(text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None if text.contains(['.', 'e']) => text.parse().map(f32::to_bits).ok(),
        None => text.parse().ok().or_else(|| text.parse().map(i32::cast_unsigned).ok()),
    }
}
