//! Whose request this is. The guard sets it, so that work finds its owner without each route passing it along.

use std::net::{IpAddr, Ipv6Addr};

tokio::task_local! {
    static CURRENT: Client;
}

/// An IPv4 address or a /64 of IPv6, which is what one subscriber has. The default is the server itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Client(Option<IpAddr>);

impl Client {
    pub fn at(address: IpAddr) -> Self {
        Client(Some(match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        }))
    }

    pub fn current() -> Self {
        CURRENT.try_with(|client| *client).unwrap_or_default()
    }

    /// Makes this the current client of `work`. A task that `work` spawns does not inherit it.
    pub fn owning<T>(self, work: impl Future<Output = T>) -> impl Future<Output = T> {
        CURRENT.scope(self, work)
    }
}
