//! Passes that work on tensors.

pub(crate) mod bufferize;
