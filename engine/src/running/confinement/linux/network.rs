//! Lets a command reach the servers that it has started, and no others.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::mem::offset_of;
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::bounds::own_descriptors;
use super::calls::Destination;
use super::files::resolved;
use super::filter::Verdict;
use super::task::Task;
use crate::running::confinement::{Note, Policy, Refusal};

/// The C library asks these about names and users, and logs to them. It does well without.
const UNREMARKABLE: &[&str] = &["/run/systemd", "/run/nscd", "/var/run/nscd", "/dev/log"];
/// The state of a TCP socket that listens, in `/proc/net`.
const LISTENING: &str = "0A";
/// The kernel takes no more messages in one call.
const MOST_MESSAGES: usize = 1024;

pub(super) struct Network<'p> {
    policy: &'p Policy,
    /// For each server that was found to be the command's, a descriptor of it and its socket.
    own_servers: BTreeMap<(Protocol, SocketAddr), (PathBuf, PathBuf)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Protocol {
    Tcp,
    Udp,
}

impl<'p> Network<'p> {
    pub fn new(policy: &'p Policy) -> Network<'p> {
        Network { policy, own_servers: BTreeMap::new() }
    }

    pub fn send(&mut self, task: &Task, destination: Destination) -> Verdict {
        let Some(addresses) = addresses(task, destination) else {
            return Verdict::Fail(libc::EACCES);
        };
        for address in addresses.iter().filter(|address| !address.is_empty()) {
            let verdict = self.judge(task, address);
            if verdict != Verdict::Proceed {
                return verdict;
            }
        }
        Verdict::Proceed
    }

    /// `address` is a C `sockaddr`.
    fn judge(&mut self, task: &Task, address: &[u8]) -> Verdict {
        let Some((family, rest)) = address.split_first_chunk() else { return Verdict::Proceed };
        let port = rest.first_chunk().map_or(0, |port| u16::from_be_bytes(*port));
        let host = match i32::from(u16::from_ne_bytes(*family)) {
            libc::AF_INET => {
                rest.get(2..).and_then(<[u8]>::first_chunk::<4>).map(|ip| IpAddr::from(*ip))
            }
            libc::AF_INET6 => {
                rest.get(6..).and_then(<[u8]>::first_chunk::<16>).map(|ip| IpAddr::from(*ip))
            }
            libc::AF_UNIX => return self.judge_socket_file(task, rest),
            // These undo a connection, and ask the kernel for the machine's addresses.
            libc::AF_UNSPEC | libc::AF_NETLINK => return Verdict::Proceed,
            _ => None,
        };
        match host {
            Some(host) => self.judge_host(task, SocketAddr::new(host.to_canonical(), port)),
            None => Verdict::Fail(libc::EACCES),
        }
    }

    fn judge_host(&mut self, task: &Task, address: SocketAddr) -> Verdict {
        let Some(protocol) = protocol(task).filter(|_| is_this_machine(address.ip())) else {
            return refuse(address.to_string());
        };
        if let Some((descriptor, socket)) = self.own_servers.get(&(protocol, address))
            && fs::read_link(descriptor).is_ok_and(|target| target == *socket)
        {
            return Verdict::Proceed;
        }
        let servers = servers(protocol, address);
        if servers.is_empty() {
            // The kernel could still pass it on, as to a container's published port.
            return if protocol == Protocol::Tcp {
                Verdict::Fail(libc::ECONNREFUSED)
            } else {
                Verdict::Proceed
            };
        }
        let own = own_sockets();
        if !servers.iter().all(|socket| own.contains_key(socket)) {
            return refuse(address.to_string());
        }
        self.own_servers
            .insert((protocol, address), (own[&servers[0]].clone(), servers[0].clone()));
        Verdict::Proceed
    }

    fn judge_socket_file(&self, task: &Task, name: &[u8]) -> Verdict {
        // A name that starts with a NUL is no file's.
        if let Some(name) = name.strip_prefix(b"\0") {
            let name = format!("@{}", String::from_utf8_lossy(name).replace('\0', "@"));
            let (table, own) = (fs::read("/proc/net/unix").unwrap_or_default(), own_sockets());
            let table = String::from_utf8_lossy(&table);
            let servers: Vec<PathBuf> =
                (table.lines().filter(|line| line.ends_with(&format!(" {name}"))))
                    .filter_map(|line| line.split_whitespace().nth(6).map(socket))
                    .collect();
            let is_own =
                servers.is_empty() || servers.iter().any(|server| own.contains_key(server));
            return if is_own { Verdict::Proceed } else { refuse(name) };
        }
        let written =
            Path::new(OsStr::from_bytes(name.split(|byte| *byte == 0).next().unwrap_or(name)));
        let real = task.path_from(libc::AT_FDCWD, written).and_then(|path| resolved(&path, true));
        match real {
            Some(real) if real.exists() && !self.policy.lets_write(&real) => {
                if UNREMARKABLE.iter().any(|place| written.starts_with(place)) {
                    return Verdict::Fail(libc::ECONNREFUSED);
                }
                refuse(real.display().to_string())
            }
            _ => Verdict::Proceed,
        }
    }
}

fn refuse(address: String) -> Verdict {
    Note::Refused(Refusal::Connect(address)).send();
    Verdict::Fail(libc::EACCES)
}

/// The bytes of each address that the call sends to. Nothing if they cannot be read.
fn addresses(task: &Task, destination: Destination) -> Option<Vec<Vec<u8>>> {
    let read = |address: u64, length: u32| match address {
        0 => Some(Vec::new()),
        _ => task.bytes(address, size_of::<libc::sockaddr_storage>().min(length as usize)),
    };
    let count = match destination {
        Destination::Address(at) => {
            return Some(vec![read(task.arguments[at], task.arguments[at + 1] as u32)?]);
        }
        Destination::Message => 1,
        Destination::Messages => MOST_MESSAGES.min(task.arguments[2] as u32 as usize),
    };
    let mut addresses = Vec::new();
    for index in 0..count {
        let start = task.arguments[1].wrapping_add((index * size_of::<libc::mmsghdr>()) as u64);
        let header = task.bytes(start, size_of::<libc::msghdr>())?;
        let address = header.get(offset_of!(libc::msghdr, msg_name)..)?.first_chunk()?;
        let length = header.get(offset_of!(libc::msghdr, msg_namelen)..)?.first_chunk()?;
        addresses.push(read(u64::from_ne_bytes(*address), u32::from_ne_bytes(*length))?);
    }
    Some(addresses)
}

/// That of the socket which is the call's first argument.
fn protocol(task: &Task) -> Option<Protocol> {
    let link = CString::new(task.descriptor(task.integer(0)).as_os_str().as_bytes()).ok()?;
    let mut name = [0_u8; 32];
    // SAFETY: both strings end in a NUL, and the kernel writes no more than `name` holds.
    unsafe {
        libc::getxattr(
            link.as_ptr(),
            c"system.sockprotoname".as_ptr(),
            name.as_mut_ptr().cast(),
            name.len(),
        )
    };
    match &name[..3] {
        b"TCP" | b"MPT" => Some(Protocol::Tcp),
        b"UDP" => Some(Protocol::Udp),
        _ => None,
    }
}

fn is_this_machine(host: IpAddr) -> bool {
    let is_for_many =
        host.is_multicast() || matches!(host, IpAddr::V4(host) if host.octets()[3] == 255);
    host.is_loopback() || (!is_for_many && UdpSocket::bind((host, 0)).is_ok())
}

/// The sockets that could take what is sent to `address`.
fn servers(protocol: Protocol, address: SocketAddr) -> Vec<PathBuf> {
    let tables = if protocol == Protocol::Tcp { ["tcp", "tcp6"] } else { ["udp", "udp6"] };
    let (port, mut found) = (format!(":{:04X}", address.port()), Vec::new());
    for table in tables {
        let Ok(file) = File::open(format!("/proc/net/{table}")) else { continue };
        // Such as `0: 0100007F:1F90 00000000:0000 0A ...`, with the inode tenth.
        for line in BufReader::new(file).lines().skip(1).map_while(Result::ok) {
            let fields: Vec<&str> = line.split_whitespace().collect();
            let [_, local, _, state, _, _, _, _, _, inode, ..] = fields[..] else { continue };
            // The sockets that listen come first.
            if protocol == Protocol::Tcp && state != LISTENING {
                break;
            }
            if local
                .strip_suffix(&port)
                .and_then(bound_host)
                .is_some_and(|bound| serves(bound, address.ip()))
            {
                found.push(socket(inode));
            }
        }
    }
    found
}

/// The kernel prints an address as 32-bit words, each in the processor's own order.
fn bound_host(hex: &str) -> Option<IpAddr> {
    let mut bytes = Vec::new();
    for start in (0..hex.len()).step_by(8) {
        bytes.extend(u32::from_str_radix(hex.get(start..start + 8)?, 16).ok()?.to_ne_bytes());
    }
    match <[u8; 16]>::try_from(bytes.as_slice()) {
        Ok(long) => Some(IpAddr::from(long).to_canonical()),
        Err(_) => Some(IpAddr::from(*bytes.first_chunk::<4>()?)),
    }
}

fn serves(bound: IpAddr, host: IpAddr) -> bool {
    // A server at `::` takes IPv4 too, and sending to `0.0.0.0` reaches loopback.
    let takes_any = bound.is_unspecified() && (bound.is_ipv6() || host.is_ipv4());
    takes_any || bound == host || (host.is_unspecified() && bound.is_loopback())
}

/// As a descriptor's link in `/proc` names it.
fn socket(inode: &str) -> PathBuf {
    format!("socket:[{inode}]").into()
}

/// What the command's processes have open, each with a descriptor of it.
fn own_sockets() -> BTreeMap<PathBuf, PathBuf> {
    own_descriptors().filter_map(|link| Some((fs::read_link(&link).ok()?, link))).collect()
}
