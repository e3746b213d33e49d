//! The files that the shim makes up.

use crate::CHOICE;
use std::{collections::BTreeMap, io, sync::LazyLock};
use triskel_emu::{Bus, Identity};

const MAJOR: u32 = 226;
/// The primary and the render node: each one's minor number, name and role.
const NODES: [(u32, &str, &str); 2] = [(0, "card0", "card"), (128, "renderD128", "render")];

pub enum Entry {
    Directory,
    Text(String),
    Device(libc::dev_t),
    /// What `readlink` gives, and the path of the entry that the link leads to.
    Link(String, String),
}

static TREE: LazyLock<BTreeMap<String, Entry>> = LazyLock::new(|| {
    let mut tree = BTreeMap::from([("/dev/dri".to_owned(), Entry::Directory)]);
    if let Some((device, _)) = *CHOICE {
        describe(&triskel_emulator::identity(device), &mut |path, entry| drop(tree.insert(path, entry)));
    }
    tree
});

fn describe(identity: &Identity, add: &mut dyn FnMut(String, Entry)) {
    let (bus, address, files) = bus_files(identity);
    add("/dev/dri/by-path".into(), Entry::Directory);
    for (minor, name, role) in NODES {
        let (node, sys) = (format!("/dev/dri/{name}"), format!("/sys/dev/char/{MAJOR}:{minor}"));
        add(format!("/dev/dri/by-path/{bus}-{address}-{role}"), Entry::Link(format!("../{name}"), node.clone()));
        add(node, Entry::Device(libc::makedev(MAJOR, minor)));
        for directory in ["", "/device", "/device/drm"] {
            add(format!("{sys}{directory}"), Entry::Directory);
        }
        for (_, sibling, _) in NODES {
            add(format!("{sys}/device/drm/{sibling}"), Entry::Directory);
        }
        add(format!("{sys}/uevent"), Entry::Text(format!("MAJOR={MAJOR}\nMINOR={minor}\nDEVNAME=dri/{name}\n")));
        add(format!("{sys}/device/subsystem"), Entry::Link(format!("../../../bus/{bus}"), format!("{sys}/device")));
        for (file, text) in &files {
            add(format!("{sys}/device/{file}"), Entry::Text(text.clone()));
        }
    }
}

/// The bus, the device's address on it, and the files of its directory in `/sys`.
fn bus_files(identity: &Identity) -> (&'static str, &'static str, Vec<(&'static str, String)>) {
    let driver = identity.driver;
    match identity.bus {
        Bus::Platform { name, node, compatible } => {
            let uevent =
                format!("DRIVER={driver}\nOF_FULLNAME={node}\nOF_COMPATIBLE_0={compatible}\nOF_COMPATIBLE_N=1\n");
            ("platform", name, vec![("uevent", uevent)])
        }
        Bus::Pci { slot, vendor, device, revision } => {
            let uevent = format!("DRIVER={driver}\nPCI_ID={vendor:04X}:{device:04X}\nPCI_SLOT_NAME={slot}\n");
            let ids =
                [("vendor", vendor), ("device", device), ("subsystem_vendor", vendor), ("subsystem_device", device)];
            let ids =
                ids.into_iter().chain([("revision", revision.into())]).map(|(file, id)| (file, format!("{id:#04x}\n")));
            ("pci", slot, ids.chain([("uevent", uevent)]).collect())
        }
    }
}

/// An entry of the tree, with its path.
#[derive(Clone, Copy)]
pub struct Found {
    pub path: &'static str,
    pub entry: &'static Entry,
}

/// Gives `None` for a path that is no concern of the shim's. The real GPUs' nodes are hidden, so those are not found.
pub fn find(path: &[u8]) -> Option<io::Result<Found>> {
    let under_dri = path.strip_prefix(b"/dev/dri").is_some_and(|rest| matches!(rest.first(), None | Some(b'/')));
    if !under_dri && !path.starts_with(b"/sys/dev/char/226:") {
        return None;
    }
    let mut plain = String::new();
    for part in String::from_utf8_lossy(path).split('/') {
        match part {
            "" | "." => {}
            ".." => plain.truncate(plain.rfind('/').unwrap_or(0)),
            _ => plain.extend(["/", part]),
        }
    }
    // A path that climbs out of the tree, as `ls -a` makes, ends at a real directory.
    let found = get(&plain).or_else(|| (plain == "/dev").then(|| get("/dev/dri"))?);
    Some(found.ok_or_else(|| io::Error::from_raw_os_error(libc::ENOENT)))
}

fn get(path: &str) -> Option<Found> {
    TREE.get_key_value(path).map(|(path, entry)| Found { path, entry })
}

impl Found {
    /// The entry that a link leads to, or else this one.
    pub fn followed(self) -> Found {
        match self.entry {
            Entry::Link(_, target) => get(target).unwrap_or(self),
            _ => self,
        }
    }

    /// The names and entries in this directory.
    pub fn children(self) -> impl Iterator<Item = (&'static str, Found)> {
        TREE.iter().filter_map(move |(path, entry)| {
            let (parent, name) = path.rsplit_once('/')?;
            (parent == self.path).then_some((name, Found { path, entry }))
        })
    }

    pub fn mode(self) -> libc::mode_t {
        match self.entry {
            Entry::Directory => libc::S_IFDIR | 0o755,
            Entry::Text(_) => libc::S_IFREG | 0o444,
            Entry::Device(_) => libc::S_IFCHR | 0o666,
            Entry::Link(..) => libc::S_IFLNK | 0o777,
        }
    }

    pub fn status(self) -> libc::stat {
        // SAFETY: the structure holds only integers.
        let mut status: libc::stat = unsafe { std::mem::zeroed() };
        (status.st_mode, status.st_nlink, status.st_blksize) = (self.mode(), 1, 4096);
        status.st_ino = TREE.keys().take_while(|path| *path != self.path).count() as u64 + 1;
        match self.entry {
            Entry::Directory => {}
            Entry::Text(text) | Entry::Link(text, _) => status.st_size = text.len() as i64,
            Entry::Device(number) => status.st_rdev = *number,
        }
        status
    }
}
