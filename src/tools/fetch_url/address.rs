//! Which addresses are public. The rules work on numbers, after the look-up, so no spelling gets around them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// IANA's special-purpose ranges, as (first address, prefix length).
const NOT_PUBLIC: [([u8; 4], u32); 14] = [
    ([0, 0, 0, 0], 8),       // Unspecified, "this network"
    ([10, 0, 0, 0], 8),      // Private
    ([100, 64, 0, 0], 10),   // Carrier-grade NAT
    ([127, 0, 0, 0], 8),     // Loopback
    ([169, 254, 0, 0], 16),  // Link-local, with the clouds' metadata services
    ([172, 16, 0, 0], 12),   // Private
    ([192, 0, 0, 0], 24),    // Protocol assignments
    ([192, 0, 2, 0], 24),    // Documentation
    ([192, 88, 99, 0], 24),  // 6to4 relays
    ([192, 168, 0, 0], 16),  // Private
    ([198, 18, 0, 0], 15),   // Benchmarking
    ([198, 51, 100, 0], 24), // Documentation
    ([203, 0, 113, 0], 24),  // Documentation
    ([224, 0, 0, 0], 3),     // Multicast, reserved and broadcast
];

pub fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address.to_bits()),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(bits: u32) -> bool {
    !NOT_PUBLIC
        .iter()
        .any(|(first, prefix)| (bits ^ Ipv4Addr::from(*first).to_bits()) >> (32 - prefix) == 0)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let bits = address.to_bits();
    match address.segments() {
        // An IPv4 address inside: mapped, NAT64, 6to4 and ISATAP.
        [0, 0, 0, 0, 0, 0xFFFF, ..] | [0x64, 0xFF9B, 0, 0, 0, 0, ..] => is_public_v4(bits as u32),
        [0x2002, ..] => is_public_v4((bits >> 80) as u32),
        [_, _, _, _, 0 | 0x200, 0x5EFE, ..] if !is_public_v4(bits as u32) => false,
        // Protocol assignments with Teredo, and documentation.
        [0x2001, 0..0x200 | 0xDB8, ..] | [0x3FFF, 0..0x1000, ..] => false,
        // Only 2000::/3 is in public use.
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}
