//! The system calls that a sandboxed command is denied, where nothing else reaches.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::sync::{LazyLock, Mutex};

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

use crate::sync::lock;

/// io_uring can open sockets unseen, and keyrings hold credentials. The others would let a root user out.
const ALWAYS_DENIED: [i64; 10] = [
    libc::SYS_io_uring_setup,
    libc::SYS_keyctl,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_init_module,
    libc::SYS_finit_module,
    libc::SYS_kexec_load,
    libc::SYS_bpf,
    libc::SYS_open_by_handle_at,
    libc::SYS_reboot,
];

/// x86-64 kernels may answer each call under a second number, with this bit set.
const X32_BIT: i64 = 0x4000_0000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Denials {
    pub sockets: Sockets,
    /// A process in a session of its own couldn't be found to be stopped.
    pub new_sessions: bool,
    /// For kernels whose Landlock lets any file be emptied.
    pub truncation: bool,
}

/// The sockets that may be opened.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sockets {
    Any,
    /// Those that a network namespace contains. It doesn't contain vsock, for one.
    Namespaced,
    NamespacedAndUnix,
    None,
}

/// Each is built once, and kept for good.
pub fn filter(denials: Denials) -> io::Result<&'static BpfProgram> {
    static FILTERS: LazyLock<Mutex<HashMap<Denials, &BpfProgram>>> = LazyLock::new(Mutex::default);
    let mut filters = lock(&FILTERS);
    if let Some(filter) = filters.get(&denials) {
        return Ok(filter);
    }
    let filter = build(denials).map_err(|error| {
        io::Error::other(format!("no seccomp filter for this processor ({error})"))
    })?;
    Ok(filters
        .entry(denials)
        .or_insert(Box::leak(Box::new(filter))))
}

/// Runs in the child. It also sets no_new_privs, which Landlock needs.
pub fn apply(filter: &BpfProgram) -> io::Result<()> {
    seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error())
}

fn build(denials: Denials) -> Result<BpfProgram, BackendError> {
    let mut denied: BTreeMap<i64, Vec<SeccompRule>> =
        ALWAYS_DENIED.map(|call| (call, Vec::new())).into();
    let argument = |index, test, value: i32| {
        SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value as u64)
    };
    let masked = |index, mask: i32, value| {
        SeccompRule::new(vec![argument(
            index,
            SeccompCmpOp::MaskedEq(mask as u64),
            value,
        )?])
    };
    let other_than = |families: &[i32]| {
        let conditions = families
            .iter()
            .map(|family| argument(0, SeccompCmpOp::Ne, *family));
        SeccompRule::new(conditions.collect::<Result<_, _>>()?).map(|rule| vec![rule])
    };
    let socket_rules = match denials.sockets {
        Sockets::Any => None,
        Sockets::Namespaced => Some(other_than(&[
            libc::AF_INET,
            libc::AF_INET6,
            libc::AF_NETLINK,
        ])?),
        Sockets::NamespacedAndUnix => Some(other_than(&[
            libc::AF_INET,
            libc::AF_INET6,
            libc::AF_NETLINK,
            libc::AF_UNIX,
        ])?),
        Sockets::None => Some(Vec::new()),
    };
    denied.extend(socket_rules.map(|rules| (libc::SYS_socket, rules)));
    if matches!(denials.sockets, Sockets::Namespaced | Sockets::None) {
        // Runtimes need stream pairs to start children. A datagram pair could send to any address.
        denied.insert(
            libc::SYS_socketpair,
            vec![
                masked(1, 0xf, libc::SOCK_DGRAM)?,
                masked(1, 0xf, libc::SOCK_RAW)?,
            ],
        );
    }
    if denials.new_sessions {
        denied.insert(libc::SYS_setsid, Vec::new());
    }
    if denials.truncation {
        let empties_unwritten = |index| {
            masked(index, libc::O_ACCMODE | libc::O_TRUNC, libc::O_TRUNC).map(|rule| vec![rule])
        };
        denied.extend([
            (libc::SYS_truncate, Vec::new()),
            (libc::SYS_openat, empties_unwritten(2)?),
        ]);
        #[cfg(target_arch = "x86_64")]
        denied.insert(libc::SYS_open, empties_unwritten(1)?);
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
