//! Reads baked files. The command's tests use this too.

use sinew_core::glam::Mat4;

/// Reads a file from the front.
pub struct Reader(pub std::vec::IntoIter<u8>);

impl Reader {
    pub fn after(magic: &[u8], bytes: Vec<u8>) -> Self {
        let mut reader = Self(bytes.into_iter());
        assert_eq!(reader.bytes(magic.len()), magic);
        reader
    }

    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.0.next().unwrap()).collect()
    }

    pub fn number(&mut self, size: usize) -> usize {
        self.bytes(size).iter().rev().fold(0, |number, &byte| (number << 8) | usize::from(byte))
    }

    pub fn string(&mut self) -> String {
        let length = self.number(2);
        String::from_utf8(self.bytes(length)).unwrap()
    }

    pub fn floats<const N: usize>(&mut self) -> [f32; N] {
        [(); N].map(|()| f32::from_bits(self.number(4) as u32))
    }
}

pub struct Anim {
    pub name: String,
    pub rate: usize,
    pub bones: Vec<String>,
    pub frames: Vec<Vec<Mat4>>,
}

pub fn read_anim(bytes: Vec<u8>) -> Anim {
    let mut file = Reader::after(b"skeleton_anim", bytes);
    let (name, [frames, rate, bones]) = (file.string(), [2; 3].map(|size| file.number(size)));
    let names = (0..bones).map(|_| file.string()).collect();
    let frames = (0..frames).map(|_| (0..bones).map(|_| Mat4::from_cols_array(&file.floats())).collect()).collect();
    assert_eq!(file.0.len(), 0);
    Anim { name, rate, bones: names, frames }
}
