use sha2::{Digest, Sha256};

use crate::text::hex;

pub fn digest(text: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(text))
}
