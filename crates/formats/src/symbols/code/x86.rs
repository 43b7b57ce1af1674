//! The instructions of x86-64.

use iced_x86::{Decoder, DecoderOptions, FlowControl, Mnemonic, OpKind, Register};

use super::function::{Access, Arithmetic, Flow, Instruction, Operation, Target};

/// How the names of floating-point arithmetic start, without the `v` of AVX.
const ARITHMETIC: &str = "add sub mul div sqrt rsqrt rcp min max hadd hsub dp fm fnm";
const OF_X87: &str = "fadd fsub fmul fdiv fsqrt";

pub fn decode(bytes: &[u8], address: u64) -> Vec<Instruction> {
    let decoder = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE);
    decoder.into_iter().map(|it| describe(&it)).collect()
}

/// The length of the atomic instruction or fence with which these bytes end, if they seem to.
pub fn last_atomic(bytes: &[u8]) -> Option<usize> {
    (1..=bytes.len()).find(|&length| {
        let code = Decoder::new(64, &bytes[bytes.len() - length..], DecoderOptions::NONE).decode();
        let waits = code.has_lock_prefix() || code.mnemonic() == Mnemonic::Mfence;
        waits && !code.is_invalid() && code.len() == length
    })
}

/// Where the linkage stub at the start of these bytes reads its target.
pub fn slot_of_stub(bytes: &[u8], address: u64) -> Option<u64> {
    let mut code = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE).into_iter();
    let first = code.find(|it| it.mnemonic() != Mnemonic::Endbr64)?;
    (first.mnemonic() == Mnemonic::Jmp && first.is_ip_rel_memory_operand())
        .then(|| first.ip_rel_memory_address())
}

fn describe(code: &iced_x86::Instruction) -> Instruction {
    let first = code.op0_register();
    let name = match first.is_vector_register() || first.is_st() {
        true => format!("{:?}", code.mnemonic()).to_ascii_lowercase(),
        false => String::new(),
    };
    let name = name.trim_start_matches('v');
    let [result, second, third] = [first, code.op1_register(), code.op2_register()]
        .map(|it| it.is_vector_register().then(|| it.number() as u16));
    let adds = name.starts_with("add") || name.starts_with("sub");
    let (arithmetic, access) = (arithmetic(name, first), access(code));
    let is_fused = name.starts_with("fm") || name.starts_with("fnm");
    Instruction {
        address: code.ip(),
        flow: flow(code),
        arithmetic,
        access,
        result,
        reads: match arithmetic {
            Some(_) if code.op_count() == 2 || is_fused => [result, second, third],
            Some(_) => [None, second, third],
            None => [
                None,
                second.filter(|_| access.is_some_and(|it| it.is_store)),
                None,
            ],
        },
        // The digits of a fused instruction name its factors, and then what is added.
        carries: match code.op_count() {
            2 if adds => [result, second],
            _ if adds => [second, third],
            _ if name.contains("231") => [result, None],
            _ if name.contains("132") => [second, None],
            _ if name.contains("213") => [third, None],
            _ if name.starts_with("mov") => [second, third],
            _ => [None; 2],
        },
    }
}

fn flow(code: &iced_x86::Instruction) -> Flow {
    match code.flow_control() {
        FlowControl::UnconditionalBranch | FlowControl::ConditionalBranch => {
            Flow::Jump(Some(code.near_branch_target()))
        }
        FlowControl::IndirectBranch | FlowControl::Return => Flow::Jump(None),
        FlowControl::Call => Flow::Call(Target::Code(code.near_branch_target())),
        FlowControl::IndirectCall if code.is_ip_rel_memory_operand() => {
            Flow::Call(Target::Slot(code.ip_rel_memory_address()))
        }
        FlowControl::IndirectCall => Flow::Call(Target::Unknown),
        _ => Flow::Onward,
    }
}

fn arithmetic(name: &str, register: Register) -> Option<Arithmetic> {
    let starts = |list: &str| list.split(' ').any(|start| name.starts_with(start));
    let vector_bits = match name.get(name.len().checked_sub(2)?..)? {
        _ if register.is_st() => starts(OF_X87).then_some(None)?,
        "ss" | "sd" | "sh" if starts(ARITHMETIC) => None,
        "ps" | "pd" | "ph" if starts(ARITHMETIC) => Some(8 * register.size() as u32),
        _ => return None,
    };
    let operation = match () {
        () if starts("div fdiv") => Operation::Division,
        () if starts("sqrt fsqrt") => Operation::Root,
        () => Operation::Other,
    };
    Some(Arithmetic {
        operation,
        vector_bits,
    })
}

fn access(code: &iced_x86::Instruction) -> Option<Access> {
    let operand = code.op_kinds().position(|kind| kind == OpKind::Memory)?;
    let only_reads = matches!(code.mnemonic(), Mnemonic::Cmp | Mnemonic::Test);
    (!matches!(code.mnemonic(), Mnemonic::Lea | Mnemonic::Nop)).then(|| Access {
        is_store: operand == 0 && code.op_count() > 1 && !only_reads,
        is_wide: code.memory_size().size() >= 16,
        is_on_stack: matches!(code.memory_base(), Register::RBP | Register::RSP)
            && code.memory_index() == Register::None,
    })
}

#[cfg(test)]
mod tests {
    use super::super::function::Function;
    use super::*;

    #[test]
    fn only_a_whole_atomic_instruction_counts() {
        // nop; lock incq (%rax); nop
        let code = b"\x90\xf0\x48\xff\x00\x90";
        let found = [4, 5, 6].map(|end| last_atomic(&code[..end]));
        assert_eq!(found, [None, Some(4), None]);
    }

    #[test]
    fn a_root_stays_with_the_instructions_that_wait_for_it() {
        // sqrtsd %xmm0,%xmm0; divsd %xmm0,%xmm1; jmp to the second
        let code = b"\xf2\x0f\x51\xc0\xf2\x0f\x5e\xc8\xeb\xfa";
        assert_eq!(Function::new(&decode(code, 64)).block_at(68).roots, 1);
    }

    #[test]
    fn a_sum_in_order_is_told_from_one_in_vectors() {
        // addsd (%rdi),%xmm0; add $8,%rdi; jne to the start
        let scalar = b"\xf2\x0f\x58\x07\x48\x83\xc7\x08\x75\xf6";
        let block = Function::new(&decode(scalar, 64)).block_at(68);
        assert_eq!((block.instructions, block.scalar, block.loads), (3, 1, 1));
        assert!(block.sums);
        // With movsd %xmm0,(%rdi) in place of the second, and with movapd %xmm0,%xmm1; mulsd %xmm1,%xmm1
        let stored = b"\xf2\x0f\x58\x07\xf2\x0f\x11\x07\x75\xf6";
        assert!(!block.stores_sum && Function::new(&decode(stored, 64)).block_at(68).stores_sum);
        let used = b"\xf2\x0f\x58\x07\x66\x0f\x28\xc8\xf2\x0f\x59\xc9\x75\xf2";
        let block = Function::new(&decode(used, 64)).block_at(68);
        assert!(block.repeats && !block.sums);
        // The first with vaddpd (%rdi),%ymm0,%ymm0
        let vector = b"\xc5\xfd\x58\x07\x48\x83\xc7\x20\x75\xf6";
        let block = Function::new(&decode(vector, 64)).block_at(68);
        assert_eq!(
            (block.vector, block.vector_bits, block.wide_accesses),
            (1, 256, 1)
        );
        assert!(block.repeats && !block.sums);
    }
}
