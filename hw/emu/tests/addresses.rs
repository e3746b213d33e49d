use std::sync::Arc;
use triskel_emu::{AddressSpace, Addresses, Buffer, Errno};

#[test]
fn freed_ranges_join_up() {
    let addresses = Addresses::new(0x1000..0x2_0000);
    let [first, second] = [0x1000, 0x1_0000].map(|alignment| addresses.reserve(1, alignment).unwrap());
    assert_eq!([first.address(), second.address()], [0x1000, 0x1_0000]);
    assert_eq!(addresses.reserve(0x1_e000, 0x1000).err(), Some(Errno::NO_MEMORY));
    drop((second, first));
    assert_eq!(addresses.reserve(0x1_e000, 0x1000).unwrap().address(), 0x1000);
}

#[test]
fn a_job_reaches_what_was_mapped_when_it_started() {
    let (mut space, buffer) = (AddressSpace::default(), Arc::new(Buffer::new(0x2000, None).unwrap()));
    space.map(0x10_0000, buffer.clone(), 0..0x2000).unwrap();
    space.map(1 << 40, buffer.clone(), 0x1000..0x2000).unwrap();
    assert_eq!(space.map(0x10_1000, buffer.clone(), 0..0x1000), Err(Errno::INVALID));
    assert_eq!(space.map(0, buffer, 0..0x3000), Err(Errno::INVALID));

    let memory = space.memory(|_| true);
    space.unmap(1 << 40).unwrap();
    memory.write(0x10_1ffc, 7u32).unwrap();
    assert_eq!(memory.read((1 << 40) + 0xffc), Ok(7u32));
    assert!(memory.read::<u64>((1 << 40) + 0xffc).is_err() && memory.read::<u8>(u64::MAX).is_err());
    assert!(space.memory(|_| true).read::<u8>(1 << 40).is_err());
}
