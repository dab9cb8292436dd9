//! The file that lists the processes of a run on several machines.

use std::path::Path;

/// The addresses in a hosts file, which must have one for the process `index`. Each line is
/// `host:port`, blank, or a comment after `#`.
pub fn read_hosts(path: &Path, index: usize) -> Result<Vec<String>, String> {
    let file = path.display();
    let text = std::fs::read_to_string(path)
        .map_err(|error| format!("cannot read the hosts file {file}: {error}"))?;
    let mut addresses: Vec<String> = Vec::new();
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        let address = line.split('#').next().unwrap_or_default().trim();
        let is_address = |(host, port): (&str, &str)| {
            !host.is_empty()
                && !host.contains(char::is_whitespace)
                && port.parse::<u16>().is_ok_and(|port| port > 0)
        };
        if address.is_empty() {
            continue;
        } else if !address.rsplit_once(':').is_some_and(is_address) {
            return Err(format!(
                "{file}:{number}: `{address}` is not a host and a port, such as node1:7400"
            ));
        } else if addresses.iter().any(|earlier| earlier == address) {
            return Err(format!(
                "{file}:{number}: `{address}` is listed twice; give each process its own port"
            ));
        }
        addresses.push(address.into());
    }
    if index >= addresses.len() {
        return Err(format!(
            "there is no process {index}: {file} lists {}, numbered from 0",
            addresses.len()
        ));
    }
    Ok(addresses)
}
