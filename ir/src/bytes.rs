//! The storage of large constants, which modules and their clones share.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use hashbrown::DefaultHashBuilder;

/// Bytes that never change. Cloning or hashing them takes constant time.
#[derive(Clone, PartialEq, Eq)]
pub struct Bytes {
    /// First, so that comparing unequal bytes seldom reads them.
    hash: u64,
    data: Arc<Vec<u8>>,
}

impl Bytes {
    /// The little-endian numbers of `size` bytes each, zero-extended.
    pub fn words(&self, size: usize) -> impl ExactSizeIterator<Item = u64> + Clone {
        self.chunks(size).map(little_endian)
    }
}

/// The low 64 bits of a little-endian number.
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

impl From<Vec<u8>> for Bytes {
    fn from(data: Vec<u8>) -> Self {
        static HASHER: LazyLock<DefaultHashBuilder> = LazyLock::new(DefaultHashBuilder::default);
        Self { hash: HASHER.hash_one(&data), data: Arc::new(data) }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.data
    }
}

impl Hash for Bytes {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{} bytes]", self.len())
    }
}
