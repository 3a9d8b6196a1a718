//! The system calls that a sandboxed command is denied, where Landlock doesn't reach.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

/// io_uring can open sockets unseen. The others would let a root user out.
const ALWAYS_DENIED: [i64; 8] = [
    libc::SYS_io_uring_setup,
    libc::SYS_init_module,
    libc::SYS_finit_module,
    libc::SYS_kexec_load,
    libc::SYS_bpf,
    libc::SYS_open_by_handle_at,
    libc::SYS_reboot,
    libc::SYS_keyctl,
];

/// x86-64 kernels may answer each call under a second number, with this bit set.
const X32_BIT: i64 = 0x4000_0000;

pub fn filter(network: bool) -> Result<&'static BpfProgram, String> {
    static FILTERS: [OnceLock<Result<BpfProgram, String>>; 2] = [const { OnceLock::new() }; 2];
    let build = || {
        build(network).map_err(|error| format!("no seccomp filter for this processor ({error})"))
    };
    FILTERS[usize::from(network)]
        .get_or_init(build)
        .as_ref()
        .map_err(String::clone)
}

fn build(network: bool) -> Result<BpfProgram, BackendError> {
    let mut denied: BTreeMap<i64, Vec<SeccompRule>> =
        ALWAYS_DENIED.map(|call| (call, Vec::new())).into();
    if !network {
        denied.insert(libc::SYS_socket, Vec::new());
        // Runtimes need stream pairs to start children. A datagram pair could send to any address.
        let of_type = |kind: i32| {
            let condition = SeccompCondition::new(
                1,
                SeccompCmpArgLen::Dword,
                SeccompCmpOp::MaskedEq(0xf),
                kind as u64,
            );
            SeccompRule::new(vec![condition?])
        };
        denied.insert(
            libc::SYS_socketpair,
            vec![of_type(libc::SOCK_DGRAM)?, of_type(libc::SOCK_RAW)?],
        );
    }
    if cfg!(target_arch = "x86_64") {
        denied.extend(
            denied
                .clone()
                .into_iter()
                .map(|(call, rules)| (call | X32_BIT, rules)),
        );
    }
    let refuse = SeccompAction::Errno(libc::EACCES as u32);
    SeccompFilter::new(
        denied,
        SeccompAction::Allow,
        refuse,
        std::env::consts::ARCH.try_into()?,
    )?
    .try_into()
}
