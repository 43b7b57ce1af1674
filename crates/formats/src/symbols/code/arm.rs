//! The instructions of 64-bit Arm.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{self, InstDecoder, Opcode, Operand, SIMDSizeCode};

use super::function::{Access, Arithmetic, Flow, Instruction, Operation, Target};

/// The numbers of the frame pointer and the stack pointer.
const STACK_REGISTERS: [u16; 2] = [29, 31];

pub fn decode(bytes: &[u8], address: u64) -> Vec<Instruction> {
    let words = bytes.as_chunks().0.iter().zip((address..).step_by(4));
    let code = words.map(|(word, address)| Instruction {
        address,
        ..match read(word) {
            Some(code) => describe(&code, address),
            None => scalable(u32::from_le_bytes(*word)),
        }
    });
    code.collect()
}

/// Where the linkage stub at the start of these bytes reads its target.
pub fn slot_of_stub(bytes: &[u8], address: u64) -> Option<u64> {
    let code = bytes.as_chunks().0.iter().filter_map(read);
    let mut code = code.skip_while(|code| code.opcode != Opcode::ADRP);
    match (code.next()?.operands[1], code.next()?.operands[1]) {
        (Operand::PCOffset(page), Operand::RegPreIndex(_, offset, _)) => {
            Some((address & !0xfff).wrapping_add_signed(page + i64::from(offset)))
        }
        _ => None,
    }
}

fn read(word: &[u8; 4]) -> Option<a64::Instruction> {
    InstDecoder::default().decode(&mut U8Reader::new(word)).ok()
}

/// The decoder knows nothing of SVE, whose groups the top bits tell apart.
fn scalable(word: u32) -> Instruction {
    let is_scalable = word >> 25 & 0xf == 0b0010;
    let group = word >> 29;
    Instruction {
        arithmetic: (is_scalable && group == 0b011).then_some(Arithmetic {
            operation: Operation::Other,
            vector_bits: Some(0),
        }),
        access: (is_scalable && group >= 0b100).then_some(Access {
            is_store: group == 0b111,
            is_wide: true,
            is_on_stack: false,
        }),
        ..Instruction::default()
    }
}

/// The number of a floating-point register, and its width if it holds several numbers.
fn register(operand: Operand) -> Option<(u16, Option<u32>)> {
    match operand {
        Operand::SIMDRegister(SIMDSizeCode::Q, number)
        | Operand::SIMDRegisterElements(SIMDSizeCode::Q, number, _)
        | Operand::SIMDRegisterGroup(SIMDSizeCode::Q, number, ..) => Some((number, Some(128))),
        Operand::SIMDRegisterElements(_, number, _) => Some((number, Some(64))),
        Operand::SIMDRegister(_, number) => Some((number, None)),
        _ => None,
    }
}

fn describe(code: &a64::Instruction, address: u64) -> Instruction {
    use Opcode::*;
    let target = code.operands.iter().find_map(|operand| match operand {
        Operand::PCOffset(offset) => Some(address.wrapping_add_signed(*offset)),
        _ => None,
    });
    let flow = match code.opcode {
        B | Bcc(_) | CBZ | CBNZ | TBZ | TBNZ | BR | RET | RETAA | RETAB => Flow::Jump(target),
        BL | BLR => Flow::Call(target.map_or(Target::Unknown, Target::Code)),
        _ => Flow::Onward,
    };
    let operation = match code.opcode {
        FDIV => Some(Operation::Division),
        FSQRT => Some(Operation::Root),
        FADD | FSUB | FMUL | FNMUL | FMADD | FMSUB | FNMADD | FNMSUB | FMLA | FMLS | FMAX
        | FMIN | FMAXNM | FMINNM | FABD | FADDP | FCMLA | FCADD => Some(Operation::Other),
        _ => None,
    };
    let registers = code.operands.map(register);
    let vector_bits = registers[0].and_then(|(_, bits)| bits);
    let base = code.operands.iter().find_map(|operand| match *operand {
        Operand::RegPreIndex(base, ..)
        | Operand::RegPostIndex(base, _)
        | Operand::RegPostIndexReg(base, _)
        | Operand::RegRegOffset(base, ..) => Some(base),
        _ => None,
    });
    let is_store = matches!(
        code.opcode,
        STR | STRB | STRH | STUR | STURB | STURH | STP | STNP | ST1 | ST2 | ST3 | ST4
    );
    Instruction {
        address,
        flow,
        arithmetic: operation.map(|operation| Arithmetic {
            operation,
            vector_bits,
        }),
        access: base.map(|base| Access {
            is_store,
            is_wide: vector_bits == Some(128),
            is_on_stack: STACK_REGISTERS.contains(&base),
        }),
        result: registers[0].filter(|_| !is_store).map(|(number, _)| number),
        reads: match operation {
            Some(_) => [registers[1], registers[2], registers[3]],
            None if is_store => [registers[0], registers[1], None],
            None => [None; 3],
        }
        .map(|source| Some(source?.0)),
        carries: match code.opcode {
            FADD | FSUB | FMOV => [registers[1], registers[2]],
            FMADD | FMSUB => [registers[3], None],
            _ => [None; 2],
        }
        .map(|source| Some(source?.0)),
    }
}

#[cfg(test)]
mod tests {
    use super::super::function::Function;
    use super::*;

    fn bytes(words: &[u32]) -> Vec<u8> {
        words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    #[test]
    fn scalars_are_told_from_neon_and_sve() {
        // ldr d1,[x0],#8; fadd d0,d0,d1; b.ne to the start; fdiv v0.2d,v0.2d,v1.2d; fmul z0.d,z0.d,z1.d
        let code = bytes(&[0xfc408401, 0x1e612800, 0x54ffffc1, 0x6e61fc00, 0x65c10800]);
        let function = Function::new(&decode(&code, 64));
        let (sum, rest) = (function.block_at(68), function.block_at(76));
        assert_eq!(
            (sum.instructions, sum.scalar, sum.loads, sum.sums),
            (3, 1, 1, true)
        );
        assert_eq!((rest.vector, rest.vector_bits, rest.divisions), (2, 128, 1));
    }

    #[test]
    fn a_stub_leads_to_its_slot() {
        // adrp x16, one page on; ldr x17,[x16,#24]
        let stub = bytes(&[0xb0000010, 0xf9400e11]);
        assert_eq!(slot_of_stub(&stub, 0x1650), Some(0x2018));
    }
}
