//! Edits that several passes share. Whether one is legal is for its caller to know.

pub(crate) mod blocks;
pub(crate) mod carried;
pub(crate) mod cfg;
pub(crate) mod commoning;
pub(crate) mod compute;
pub(crate) mod counting;
pub(crate) mod extract;
pub(crate) mod forward;
pub(crate) mod greedy;
pub(crate) mod guard;
pub(crate) mod hoist;
pub(crate) mod mask;
pub(crate) mod scratch;
pub(crate) mod split;
pub(crate) mod versions;
