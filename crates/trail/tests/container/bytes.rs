use std::collections::BTreeMap;

use ir::Tables;
use model::GlobalId;
use passtrail_trail::container::{Builder, Container, Stream};
use passtrail_trail::{Error, Trail};
use proptest::prelude::*;

use crate::{seeded, write};

fn part() -> impl Strategy<Value = (Stream, Vec<u8>)> {
    let len = prop_oneof![8 => 0..2000usize, 2 => 200_000..300_000usize, 1 => (1usize << 20) - 1..(1 << 20) + 2];
    (0..5u32, len, any::<[u8; 7]>()).prop_map(|(global, len, motif)| {
        let mut bytes = motif.repeat(len / 7 + 1);
        bytes.truncate(len);
        (Stream::Global(GlobalId(global)), bytes)
    })
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_stream_is_its_parts_in_order(batches in prop::collection::vec(prop::collection::vec(part(), 0..6), 0..4)) {
        let (mut builder, mut expected) = (Builder::default(), BTreeMap::<_, Vec<u8>>::new());
        for batch in batches {
            for (stream, bytes) in &batch {
                expected.entry(*stream).or_default().extend(bytes);
            }
            builder.add(batch);
        }
        let container = Container::open(builder.finish().into()).unwrap();
        for (stream, bytes) in expected {
            prop_assert!(container.read(stream).unwrap() == bytes);
        }
    }
}

#[test]
fn every_cut_is_refused() {
    let file = write(Tables::default(), &[]);
    for len in 0..file.len() {
        let error = Trail::open(&file[..len]).unwrap_err();
        assert!(error == Error::NotATrail && len < 8 || error.to_string().contains("cut short"), "{len}: {error}");
    }
}

#[test]
fn no_flipped_bit_changes_what_is_read() {
    let file = write(Tables { texts: vec!["tbaa".into()], ..Tables::default() }, &[]);
    let streams = |file: &[u8]| {
        let container = Container::open(file.into())?;
        container.streams().map(|stream| container.read(stream)).collect::<Result<Vec<_>, _>>()
    };
    let sound = streams(&file).unwrap();
    for bit in 0..8 * file.len() {
        let mut damaged = file.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(streams(&damaged).ok().is_none_or(|read| read == sound), "bit {bit}");
    }
}

#[test]
fn other_files_are_named_for_what_they_are() {
    assert_eq!(Trail::open(&b"define void @f() {\n  ret void\n}\n"[..]).unwrap_err(), Error::NotATrail);
    let mut newer = write(Tables::default(), &[]);
    newer[8] = 9;
    assert_eq!(Trail::open(newer).unwrap_err(), Error::Newer { found: 9, known: 3 });
}

#[test]
fn a_small_file_cannot_unpack_to_a_huge_one() {
    let mut builder = Builder::default();
    builder.add([(Stream::Tables, vec![0; 40 << 20])]);
    let mut file = builder.finish();
    assert!(Container::open(file.as_slice().into()).is_ok(), "the builder pads what compresses too well");

    let unpadded = 100_000u64;
    file.truncate(unpadded as usize);
    file[12..20].copy_from_slice(&unpadded.to_le_bytes());
    assert!(Trail::open(file).unwrap_err().to_string().contains("impossible size"));
}
