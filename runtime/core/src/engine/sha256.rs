//! SHA-256, as in FIPS 180-4. It is written out here because a generated crate has no dependencies.

/// The first 32 bits of the fractions of the square roots of the first 8 primes.
const INITIAL_STATE: [u32; 8] = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];

/// The same of the cube roots of the first 64 primes.
const ROUND_CONSTANTS: [u32; 64] = [
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
];

const BLOCK_BYTES: u64 = 64;

/// A hash that is being computed.
pub(super) struct Sha256 {
    state: [u32; 8],
    /// The current block. Each byte is shifted into its word, which pushes the last block's out.
    block: [u32; 16],
    length: u64,
}

impl Sha256 {
    pub(super) fn new() -> Sha256 {
        Sha256 {
            state: INITIAL_STATE,
            block: [0; 16],
            length: 0,
        }
    }

    #[inline(never)]
    pub(super) fn push(&mut self, byte: u8) {
        let place = self.length % BLOCK_BYTES;
        if let Some(word) = self.block.get_mut((place / 4) as usize) {
            *word = *word << 8 | u32::from(byte);
        }
        self.length += 1;
        if place == BLOCK_BYTES - 1 {
            self.compress();
        }
    }

    pub(super) fn push_all(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.push(*byte));
    }

    /// The hash, as words with the most significant first.
    pub(super) fn finish(mut self) -> [u32; 8] {
        let length_in_bits = (self.length * 8).to_be_bytes();
        self.push(0x80);
        while self.length % BLOCK_BYTES != BLOCK_BYTES - 8 {
            self.push(0);
        }
        self.push_all(&length_in_bits);
        self.state
    }

    fn compress(&mut self) {
        // The last 16 words of the message schedule, as a ring.
        let mut schedule = self.block;
        let mut working = self.state;
        for (round, constant) in ROUND_CONSTANTS.iter().enumerate() {
            let ahead = |distance: usize| schedule.get((round + distance) % 16).map_or(0, |w| *w);
            let (word, early, late) = (ahead(0), ahead(1), ahead(14));
            let later_word = sum([
                word,
                early.rotate_right(7) ^ early.rotate_right(18) ^ (early >> 3),
                ahead(9),
                late.rotate_right(17) ^ late.rotate_right(19) ^ (late >> 10),
            ]);
            if let Some(place) = schedule.get_mut(round % 16) {
                *place = later_word;
            }
            let [a, b, c, d, e, f, g, h] = working;
            let of_e = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
            let first = sum([h, of_e, (e & f) ^ (!e & g), *constant, word]);
            let of_a = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
            let majority = (a & b) ^ (a & c) ^ (b & c);
            working = [
                sum([first, of_a, majority]),
                a,
                b,
                c,
                sum([d, first]),
                e,
                f,
                g,
            ];
        }
        for (word, added) in self.state.iter_mut().zip(working) {
            *word = word.wrapping_add(added);
        }
    }
}

fn sum<const N: usize>(words: [u32; N]) -> u32 {
    words.into_iter().fold(0, u32::wrapping_add)
}
