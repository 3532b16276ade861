//! A seccomp filter that denies sockets, which Landlock covers only in part and only on new kernels.
//! The filter is a small program in classic BPF, which the kernel runs before each system call.

use super::{check, prctl};
use crate::os::sockets::{AF_INET, AF_INET6};
use std::ffi::{c_int, c_ulong};
use std::io;

// On any other processor no call matches the architecture, so nothing can run at all.
const IS_X86_64: bool = cfg!(target_arch = "x86_64");
const AUDIT_ARCH: u32 = if IS_X86_64 { 0xC000_003E } else { 0xC000_00B7 };
const SYS_SOCKET: u32 = if IS_X86_64 { 41 } else { 198 };
const SYS_SOCKETPAIR: u32 = if IS_X86_64 { 53 } else { 199 };
const SYS_IO_URING_SETUP: u32 = 425;
/// x86-64 has a second table of calls, for x32 programs, from this number on.
const FIRST_X32_CALL: u32 = 0x4000_0000;

const AF_NETLINK: u32 = 16;
const SOCK_STREAM: u32 = 1;
const SOCK_SEQPACKET: u32 = 5;
/// The other bits of a socket's type are flags.
const SOCK_TYPE_MASK: u32 = 0xf;

// Offsets in `struct seccomp_data`. Both processors are little-endian, so an argument's low half comes first.
const CALL: u32 = 0;
const ARCHITECTURE: u32 = 4;
const FIRST_ARGUMENT: u32 = 16;
const SECOND_ARGUMENT: u32 = 24;

const ALLOW: u32 = 0x7fff_0000;
const FAIL_WITH: u32 = 0x5_0000;
const NO_SUCH_CALL: u32 = FAIL_WITH | 38; // ENOSYS
const NO_NETWORK: u32 = FAIL_WITH | 101; // ENETUNREACH

const LOAD: u16 = 0x20;
const AND: u16 = 0x54;
const IF_EQUAL: u16 = 0x15;
const IF_AT_LEAST: u16 = 0x35;
const RETURN: u16 = 0x06;

const PR_SET_SECCOMP: c_int = 22;
const SECCOMP_MODE_FILTER: c_ulong = 2;

/// C's `struct sock_filter`.
#[repr(C)]
struct Instruction {
    operation: u16,
    skipped_if_true: u8,
    skipped_if_false: u8,
    value: u32,
}

#[derive(Default)]
struct Program(Vec<Instruction>);

impl Program {
    fn add(&mut self, operation: u16, value: u32) {
        self.0.push(Instruction {
            operation,
            skipped_if_true: 0,
            skipped_if_false: 0,
            value,
        });
    }

    /// `block` runs if the loaded value passes the test. It must end by returning.
    fn when(&mut self, test: u16, value: u32, block: Program) {
        let skipped_if_false = block.0.len() as u8;
        self.0.push(Instruction {
            operation: test,
            skipped_if_true: 0,
            skipped_if_false,
            value,
        });
        self.0.extend(block.0);
    }

    fn returning(verdict: u32) -> Program {
        let mut program = Program::default();
        program.add(RETURN, verdict);
        program
    }

    fn allowing_only(argument: u32, mask: u32, allowed: &[u32]) -> Program {
        let mut program = Program::default();
        program.add(LOAD, argument);
        program.add(AND, mask);
        for value in allowed {
            program.when(IF_EQUAL, *value, Program::returning(ALLOW));
        }
        program.add(RETURN, NO_NETWORK);
        program
    }
}

/// Unix sockets are denied even with `allow_network`: through Docker's, or the session bus, any file can be changed.
pub fn deny_sockets(allow_network: bool) -> io::Result<()> {
    // Looking up a name asks netlink for the machine's addresses.
    let internet = [AF_INET.into(), AF_INET6.into(), AF_NETLINK];
    let families: &[u32] = if allow_network { &internet } else { &[] };

    let mut calls = Program::default();
    calls.add(LOAD, CALL);
    calls.when(
        IF_AT_LEAST,
        FIRST_X32_CALL,
        Program::returning(NO_SUCH_CALL),
    );
    // io_uring can open a socket without a system call.
    calls.when(
        IF_EQUAL,
        SYS_IO_URING_SETUP,
        Program::returning(NO_SUCH_CALL),
    );
    calls.when(
        IF_EQUAL,
        SYS_SOCKET,
        Program::allowing_only(FIRST_ARGUMENT, u32::MAX, families),
    );
    // Programs use pairs as pipes. Only a pair for datagrams could send to anyone else.
    let connected = [SOCK_STREAM, SOCK_SEQPACKET];
    calls.when(
        IF_EQUAL,
        SYS_SOCKETPAIR,
        Program::allowing_only(SECOND_ARGUMENT, SOCK_TYPE_MASK, &connected),
    );
    calls.add(RETURN, ALLOW);

    // A 32-bit program has other numbers for its calls, and would slip past those checks.
    let mut program = Program::default();
    program.add(LOAD, ARCHITECTURE);
    program.when(IF_EQUAL, AUDIT_ARCH, calls);
    program.add(RETURN, NO_SUCH_CALL);
    install(&program.0)
}

fn install(instructions: &[Instruction]) -> io::Result<()> {
    #[repr(C)]
    struct SockFprog {
        length: u16,
        instructions: *const Instruction,
    }
    let program = SockFprog {
        length: instructions.len() as u16,
        instructions: instructions.as_ptr(),
    };
    // SAFETY: the kernel copies the program, whose pointer and length describe one live slice.
    check(unsafe { prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) })
}
