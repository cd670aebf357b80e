//! The binary encoding of FBX 7.4.

use std::io::Write;

use fbxcel::low::v7400::AttributeValue;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use sinew_core::diagnostic::{Error, Result};
use sinew_core::parallel::{Parallel, thread_count};

use super::record::Record;

// The Autodesk SDK refuses a file unless these three agree, by a rule that is not published.
pub(super) const CREATION_TIME: &str = "1970-01-01 10:00:00:000";
pub(super) const FILE_ID: [u8; 16] = 0x28b3_2aeb_b624_ccc2_bfc8_b02a_a92b_fcf1_u128.to_be_bytes();
const FOOTER_ID: [u8; 16] = 0xfabc_ab09_d0c8_d466_b176_fb83_1cf7_267e_u128.to_be_bytes();

const MAGIC: &[u8] = b"Kaydara FBX Binary  \0\x1a\0";
const FOOTER_MAGIC: [u8; 16] = 0xf85a_8c6a_def5_d97e_ece9_0ce3_758f_290b_u128.to_be_bytes();
const VERSION: u32 = 7400;
/// It ends a list of records.
const NULL_RECORD: [u8; 13] = [0; 13];
/// In bytes. Setting up the compressor for a shorter array takes longer than the bytes that it saves are worth.
const MIN_COMPRESSED_BYTES: usize = 2048;
/// The quickest. Higher levels take three times as long, for a file that is a tenth smaller.
const COMPRESSION_LEVEL: u32 = 1;
/// Enough that the threads finish together, and few enough that each run is a task of its own.
const RUNS_PER_THREAD: usize = 12;

pub(super) fn to_bytes(records: &[Record]) -> Result<Vec<u8>> {
    let mut arrays = Vec::new();
    records.iter().for_each(|record| find_long_arrays(record, &mut arrays));
    let compressed = even_runs(&arrays).into_iter().par_flat_map(|run| run.iter().map(|bytes| compress(bytes)));
    let mut out = [MAGIC, &VERSION.to_le_bytes()].concat();
    out.reserve(compressed.iter().map(Vec::len).sum());
    let mut compressed = compressed.into_iter();
    records.iter().for_each(|record| write_record(record, &mut compressed, &mut out));
    out.extend(NULL_RECORD);
    out.extend(FOOTER_ID);
    // Autodesk's files pad an aligned footer by a whole 16 bytes.
    out.resize((out.len() + 1).next_multiple_of(16) + 4, 0);
    out.extend([&VERSION.to_le_bytes()[..], &[0; 120], &FOOTER_MAGIC].concat());
    u32::try_from(out.len()).map(|_| out).map_err(|_| {
        Error::new("too-large-for-fbx", "the scene does not fit in an FBX 7.4 file")
            .help("the limit is 4 GiB; write fewer clips or meshes to each file")
    })
}

/// Runs of about equal size in bytes. By count, one thread would get all the long arrays of a mesh.
fn even_runs<'a, 'b>(arrays: &'a [&'b [u8]]) -> Vec<&'a [&'b [u8]]> {
    let run_bytes = arrays.iter().map(|bytes| bytes.len()).sum::<usize>() / (RUNS_PER_THREAD * thread_count());
    let mut filled = 0;
    let runs = arrays.chunk_by(|earlier, next| {
        let fits = filled + earlier.len() + next.len() <= run_bytes;
        filled = if fits { filled + earlier.len() } else { 0 };
        fits
    });
    runs.collect()
}

fn compress(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::with_capacity(bytes.len() / 2), Compression::new(COMPRESSION_LEVEL));
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap_or_default()
}

/// Its type code, its length, and its bytes.
fn as_array(value: &AttributeValue) -> Option<(u8, usize, &[u8])> {
    const { assert!(cfg!(target_endian = "little"), "FBX arrays are written as they lie in memory") };
    Some(match value {
        AttributeValue::ArrBool(all) => (b'b', all.len(), bytemuck::cast_slice(all)),
        AttributeValue::ArrI32(all) => (b'i', all.len(), bytemuck::cast_slice(all)),
        AttributeValue::ArrI64(all) => (b'l', all.len(), bytemuck::cast_slice(all)),
        AttributeValue::ArrF32(all) => (b'f', all.len(), bytemuck::cast_slice(all)),
        AttributeValue::ArrF64(all) => (b'd', all.len(), bytemuck::cast_slice(all)),
        _ => return None,
    })
}

fn find_long_arrays<'a>(record: &'a Record, arrays: &mut Vec<&'a [u8]>) {
    let own = record.values.iter().filter_map(as_array).map(|(.., bytes)| bytes);
    arrays.extend(own.filter(|bytes| bytes.len() >= MIN_COMPRESSED_BYTES));
    record.children.iter().for_each(|child| find_long_arrays(child, arrays));
}

/// `compressed` has the long arrays, in the order in which they come. Offsets that overflow are caught by the file's length.
fn write_record(record: &Record, compressed: &mut impl Iterator<Item = Vec<u8>>, out: &mut Vec<u8>) {
    let start = out.len();
    out.extend([0; 12]);
    out.push(record.name.len() as u8);
    out.extend(record.name.as_bytes());
    let first_value = out.len();
    for value in &record.values {
        let mut put = |code: u8, counts: &[usize], bytes: &[u8]| {
            out.push(code);
            counts.iter().for_each(|&count| out.extend((count as u32).to_le_bytes()));
            out.extend_from_slice(bytes);
        };
        match (value, as_array(value)) {
            (_, Some((code, count, bytes))) => {
                match (bytes.len() >= MIN_COMPRESSED_BYTES).then(|| compressed.next()).flatten() {
                    Some(packed) => put(code, &[count, 1, packed.len()], &packed),
                    None => put(code, &[count, 0, bytes.len()], bytes),
                }
            }
            (AttributeValue::Bool(on), _) => put(b'C', &[], if *on { b"Y" } else { b"T" }),
            (AttributeValue::I16(number), _) => put(b'Y', &[], &number.to_le_bytes()),
            (AttributeValue::I32(number), _) => put(b'I', &[], &number.to_le_bytes()),
            (AttributeValue::I64(number), _) => put(b'L', &[], &number.to_le_bytes()),
            (AttributeValue::F32(number), _) => put(b'F', &[], &number.to_le_bytes()),
            (AttributeValue::F64(number), _) => put(b'D', &[], &number.to_le_bytes()),
            (AttributeValue::Binary(bytes), _) => put(b'R', &[bytes.len()], bytes),
            (AttributeValue::String(text), _) => put(b'S', &[text.len()], text.as_bytes()),
            (other, None) => sinew_core::model::unhandled(other),
        }
    }
    let value_bytes = out.len() - first_value;
    record.children.iter().for_each(|child| write_record(child, compressed, out));
    if !record.children.is_empty() || record.values.is_empty() {
        out.extend(NULL_RECORD);
    }
    let header = [out.len(), record.values.len(), value_bytes].map(|number| (number as u32).to_le_bytes());
    out[start..start + 12].copy_from_slice(header.as_flattened());
}
