//! The faulty network between a trial's end points.

mod addresses;
mod bypass;
mod dialer;
mod owners;
mod ports;
pub mod proxy;
mod sockets;

pub use addresses::AddressBook;
pub use dialer::Dialer;
pub use owners::Owners;
pub use proxy::ProxyNetwork as Network;
