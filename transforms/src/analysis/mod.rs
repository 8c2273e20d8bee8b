//! What passes find out about a module. Nothing here changes one.

pub(crate) mod accesses;
pub(crate) mod alias;
pub(crate) mod counted;
pub(crate) mod counter;
pub(crate) mod dependence;
pub(crate) mod layout;
pub(crate) mod location;
pub(crate) mod ops;
pub(crate) mod pattern;
pub(crate) mod slice;
pub(crate) mod uniformity;
