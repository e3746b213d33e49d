//! All that lies outside of the functions: modes, types, constants and variables.

use crate::decorations::Decorations;
use crate::error::{Result, locate};
use crate::limits;
use crate::module::{Instruction, first, literal, split, string};
use crate::translator::{Dest, Translator};
use crate::types::{ImageType, Kind, Scalar, TypeId};
use crate::values::Meaning;
use spirv::{AddressingModel, BuiltIn, ExecutionMode, Op, StorageClass};
use triskel_ir::{Dim, ImageFlags, ImageFormat, TexelType};

/// Where the workgroup size may come from, the strongest first.
#[derive(Default)]
struct WorkgroupSize {
    builtin: Option<u32>,
    ids: Option<[u32; 3]>,
    literals: Option<[u32; 3]>,
}

impl Translator<'_> {
    pub fn declare_all(&mut self) -> Result {
        let mut size = WorkgroupSize::default();
        for &start in &self.module.declarations {
            let inst = self.module.instruction(start as usize)?;
            let done = self.declare(inst, &mut size).and_then(|()| self.spend(1));
            done.map_err(|error| locate(error, inst.op, inst.start))?;
        }
        self.b.interface_mut().workgroup_size = self.workgroup_size(size)?;
        self.zero_workgroup_memory()
    }

    fn declare(&mut self, inst: Instruction, size: &mut WorkgroupSize) -> Result {
        let Instruction { op, operands, .. } = inst;
        match op {
            Op::MemoryModel => match AddressingModel::from_u32(first::<1>(operands)?[0]) {
                Some(AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64) => Ok(()),
                _ => Err(unsupported!("an addressing model that Vulkan does not have")),
            },
            Op::ExecutionMode | Op::ExecutionModeId => self.execution_mode(operands, size),
            Op::ExtInstImport => match split(operands).map(|([id], name)| (id, string(name)))? {
                (id, name) if name == "GLSL.std.450" => self.define(id, Meaning::GlslInstructions),
                (id, name) if name.starts_with("NonSemantic.") || name.contains("DebugInfo") => {
                    self.define(id, Meaning::NonSemanticInstructions)
                }
                (_, name) => Err(unsupported!("the instruction set {name:?}")),
            },
            _ if op.is_type() => {
                let ([id], args) = split(operands)?;
                let ty = self.declare_type(op, id, args)?;
                self.define(id, Meaning::Type(ty))
            }
            _ => {
                let (dest, args) = self.dest(operands)?;
                if op.is_constant()
                    && self.module.decorations.of(dest.id).builtin == Some(BuiltIn::WorkgroupSize as u32)
                {
                    size.builtin = Some(dest.id);
                }
                self.declare_value(op, dest, args)
            }
        }
    }

    fn execution_mode(&mut self, operands: &[u32], size: &mut WorkgroupSize) -> Result {
        use ExecutionMode::*;
        let ([function, mode], args) = split(operands)?;
        if function != self.main {
            return Ok(());
        }
        match ExecutionMode::from_u32(mode).ok_or_else(|| unsupported!("unknown execution mode {mode}"))? {
            LocalSize => size.literals = Some(first(args)?),
            LocalSizeId => size.ids = Some(first(args)?),
            SignedZeroInfNanPreserve | FPFastMathDefault => self.always_exact = true,
            DenormPreserve => {
                self.always_exact = true;
                self.b.interface_mut().keeps_denormals |= args.first() == Some(&32);
            }
            // The IR always behaves so.
            RoundingModeRTE | SubgroupUniformControlFlowKHR | MaximallyReconvergesKHR => {}
            mode => return Err(unsupported!("the execution mode {mode:?}")),
        }
        Ok(())
    }

    fn workgroup_size(&mut self, sources: WorkgroupSize) -> Result<[u32; 3]> {
        let size = match sources {
            WorkgroupSize { builtin: Some(id), .. } => {
                let object = self.object(id)?;
                let words = self.words[self.range(object)].iter();
                let axes: Vec<u32> = words.filter_map(|&word| self.b.shader().constant(word)).collect();
                axes.try_into().map_err(|_| invalid!("WorkgroupSize is not three constants"))?
            }
            WorkgroupSize { ids: Some([x, y, z]), .. } => [self.constant(x)?, self.constant(y)?, self.constant(z)?],
            WorkgroupSize { literals, .. } => literals.ok_or_else(|| invalid!("the workgroup size is missing"))?,
        };
        ensure!(!size.contains(&0), "the workgroup size {size:?} is empty");
        limits::INVOCATIONS.check(size.into_iter().fold(1, u32::saturating_mul) as usize)?;
        Ok(size)
    }

    fn declare_type(&mut self, op: Op, id: u32, args: &[u32]) -> Result<TypeId> {
        let decorations = self.module.decorations.of(id);
        let kind = match op {
            Op::TypeVoid | Op::TypeFunction => Kind::Void,
            Op::TypeBool => Kind::Scalar { scalar: Scalar::Bool, signed: false },
            Op::TypeInt => match first(args)? {
                [bits @ (8 | 16 | 32 | 64), sign] => {
                    Kind::Scalar { scalar: Scalar::Int(bits as u8), signed: sign != 0 }
                }
                [bits, _] => return Err(unsupported!("{bits}-bit integers")),
            },
            Op::TypeFloat => match *args {
                [bits @ (16 | 32)] => Kind::Scalar { scalar: Scalar::Float(bits as u8), signed: true },
                _ => return Err(unsupported!("floats other than IEEE's of 16 and 32 bits")),
            },
            Op::TypeSampler => Kind::Sampler,
            Op::TypeImage => Kind::Image(self.image_type(args)?),
            Op::TypeSampledImage => match self.types[self.ty(first::<1>(args)?[0])?].kind {
                Kind::Image(image) => Kind::SampledImage(image),
                _ => return Err(invalid!("the operand is not an image type")),
            },
            Op::TypePointer | Op::TypeForwardPointer => {
                let ([class], pointee) = split(args)?;
                let class = StorageClass::from_u32(class).ok_or_else(|| unsupported!("storage class {class}"))?;
                let pointee = pointee.first().copied().unwrap_or(0);
                let kind = Kind::Pointer { class, pointee, stride: decorations.array_stride };
                if let Ok(forward) = self.ty(id) {
                    return self.types.complete_pointer(forward, kind);
                }
                kind
            }
            _ => return self.declare_composite_type(op, id, args, decorations),
        };
        self.types.leaf(kind)
    }

    fn declare_composite_type(&mut self, op: Op, id: u32, args: &[u32], decorations: &Decorations) -> Result<TypeId> {
        match op {
            Op::TypeVector => first(args).and_then(|[element, length]| self.types.vector(self.ty(element)?, length)),
            Op::TypeMatrix => first(args).and_then(|[column, length]| self.types.matrix(self.ty(column)?, length)),
            Op::TypeArray => {
                let [element, length] = first(args)?;
                let length = self.constant(length)?;
                ensure!(length > 0, "the array has no elements");
                self.types.array(self.ty(element)?, length, decorations.array_stride)
            }
            Op::TypeRuntimeArray => self.types.array(self.ty(first::<1>(args)?[0])?, 0, decorations.array_stride),
            Op::TypeStruct => {
                let table = &self.module.decorations;
                let members = args.iter().zip(0..).map(|(&ty, index)| Ok((self.ty(ty)?, table.of_member(id, index))));
                let members: Vec<_> = members.collect::<Result<_>>()?;
                self.types.structure(&members, decorations.marks)
            }
            _ => Err(unsupported!("this type")),
        }
    }

    fn image_type(&self, args: &[u32]) -> Result<ImageType> {
        let [component, dim, _depth, arrayed, multisampled, sampled, format] = first(args)?;
        let texel = match self.types[self.ty(component)?].kind {
            Kind::Scalar { scalar: Scalar::Float(32), .. } => TexelType::Float,
            Kind::Scalar { scalar: Scalar::Int(32), signed: true } => TexelType::Signed,
            Kind::Scalar { scalar: Scalar::Int(32), signed: false } => TexelType::Unsigned,
            _ => return Err(unsupported!("texels that are not of 32-bit numbers")),
        };
        let dim = match spirv::Dim::from_u32(dim) {
            Some(spirv::Dim::Dim1D) => Some(Dim::D1),
            Some(spirv::Dim::Dim2D) => Some(Dim::D2),
            Some(spirv::Dim::Dim3D) => Some(Dim::D3),
            Some(spirv::Dim::DimCube) => Some(Dim::Cube),
            Some(spirv::Dim::DimBuffer) => Some(Dim::Buffer),
            Some(spirv::Dim::DimSubpassData) => None,
            _ => return Err(unsupported!("image dimensionality {dim}")),
        };
        ensure!(arrayed == 0 || !matches!(dim, Some(Dim::D3 | Dim::Buffer)), "such an image cannot have layers");
        ensure!(multisampled == 0 || matches!(dim, Some(Dim::D2) | None), "such an image cannot have samples");
        let format = ImageFormat::from_repr(format as usize).ok_or_else(|| unsupported!("image format {format}"))?;
        let mut flags = ImageFlags::empty();
        flags.set(ImageFlags::ARRAYED, arrayed != 0);
        flags.set(ImageFlags::MULTISAMPLED, multisampled != 0);
        Ok(ImageType { dim, texel, format, flags, storage: sampled == 2 })
    }

    fn declare_value(&mut self, op: Op, dest: Dest, args: &[u32]) -> Result {
        match op {
            Op::ConstantTrue | Op::SpecConstantTrue => self.scalar_constant(dest, 1),
            Op::ConstantFalse | Op::SpecConstantFalse => self.scalar_constant(dest, 0),
            Op::Constant | Op::SpecConstant => self.scalar_constant(dest, literal(args)),
            Op::ConstantComposite | Op::SpecConstantComposite => self.op_construct(dest, args),
            Op::ConstantNull => self.op_null(dest),
            Op::SpecConstantOp => {
                let ([opcode], args) = split(args)?;
                self.compute(Op::from_u32(opcode).ok_or_else(|| invalid!("unknown opcode {opcode}"))?, dest, args)
            }
            Op::Variable => self.declare_variable(dest, args),
            Op::Undef | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.compute(op, dest, args),
            _ => Err(unsupported!("this instruction outside of a function")),
        }
    }

    fn scalar_constant(&mut self, dest: Dest, default: u64) -> Result {
        let given = |spec_id| self.specialization.iter().rfind(|&&(id, _)| id == spec_id);
        let bits = self.module.decorations.of(dest.id).spec_id.and_then(given).map_or(default, |&(_, bits)| bits);
        match self.types[dest.ty].numbers {
            Some((Scalar::Bool, 1)) => self.words.push(self.b.boolean(bits != 0)),
            Some((Scalar::Int(64), 1)) => {
                self.words.extend([bits, bits >> 32].map(|word| self.b.constant(word as u32)))
            }
            Some((scalar, 1)) => self.words.push(self.b.constant(bits as u32 & u32::MAX >> (32 - scalar.bits()))),
            _ => return Err(invalid!("the type is not a scalar")),
        }
        self.define_pushed(dest)
    }
}
