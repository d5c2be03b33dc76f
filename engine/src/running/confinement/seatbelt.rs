//! A policy in the language of the sandbox of macOS.

use super::Policy;

/// Of the rules that match, the last one holds.
pub(super) fn profile(policy: &Policy) -> String {
    let mut rules = vec![
        "(version 1) (allow default) (deny file-write*) (deny appleevent-send)".to_owned(),
        "(deny signal) (allow signal (target same-sandbox))".to_owned(),
        r#"(allow file-write* (regex #"^/dev/(null|zero|tty.*|ptmx|dtracehelper|fd/.*)$"))"#
            .to_owned(),
    ];
    if !policy.has_network {
        rules.push(
            r#"(deny network-outbound) (allow network-outbound (remote ip "localhost:*"))"#.into(),
        );
        for port in &policy.others.ports {
            rules.push(format!(r#"(deny network-outbound (remote ip "localhost:{port}"))"#));
        }
    }
    for path in &policy.writable {
        let path = path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
        rules.push(format!(r#"(allow file-write* network-outbound (subpath "{path}"))"#));
    }
    rules.join("\n")
}

/// The local ports in what `netstat -an` prints, where a server waits.
pub(super) fn ports_with_servers(netstat: &str) -> Vec<u16> {
    let mut ports = Vec::new();
    // Such as `tcp4  0  0  127.0.0.1.5432  *.*  LISTEN`.
    for line in netstat.lines().filter(|line| line.ends_with("LISTEN") || line.starts_with("udp")) {
        let address = line.split_whitespace().nth(3).unwrap_or_default();
        ports.extend(address.rsplit('.').next().and_then(|port| port.parse::<u16>().ok()));
    }
    ports
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_profile_shuts_out_the_servers_that_were_there_and_quotes_its_paths() {
        let netstat = "tcp4 0 0 127.0.0.1.5432 *.* LISTEN\ntcp4 0 0 10.0.0.2.50123 10.0.0.9.443 ESTABLISHED\n";
        let mut policy = Policy { writable: vec!["/tmp/a\"b".into()], ..Policy::default() };
        policy.others.ports = ports_with_servers(netstat);

        let profile = profile(&policy);

        assert!(profile.contains(r#"(deny network-outbound (remote ip "localhost:5432"))"#));
        assert!(profile.contains(r#"(subpath "/tmp/a\"b")"#) && !profile.contains("50123"));
    }
}
