//! Carries out a request, inside the namespace.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, Mode, OFlags, StatVfsMountFlags};
use rustix::mount::{self, MountFlags, MoveMountFlags, OpenTreeFlags};

use super::INSIDE_MARK;
use super::request::{Request, StandIn};

pub fn mount(request: &Request) -> io::Result<()> {
    let anchor = Path::new(&request.anchor);
    for path in request.read_only.iter().map(Path::new) {
        let copy = detached_copy(CWD, path);
        let attached = copy.and_then(|it| attach(&it, path));
        about(path, attached.and_then(|()| make_read_only(path)))?;
    }
    fix_folders(&request.fixed_folders, anchor)?;

    let flags = MountFlags::NOSUID | MountFlags::NODEV;
    let mounted = mount::mount(&request.label, anchor, "tmpfs", flags, c"mode=700");
    about(anchor, mounted.map_err(io::Error::from))?;
    fs::write(anchor.join(INSIDE_MARK), "")?;
    let mut masks = Vec::new();
    for (number, (target, stand_in)) in request.masks.iter().enumerate() {
        let (target, built) = (Path::new(target), anchor.join(number.to_string()));
        let mut real_parts = Vec::new();
        let result = build(stand_in, &built, target, Path::new(""), &mut real_parts);
        about(target, result)?;
        masks.push((target, built, real_parts));
    }
    mount::mount_remount(anchor, flags | MountFlags::RDONLY, "")?;
    for (target, built, real_parts) in masks {
        about(target, cover(target, &built, &real_parts))?;
    }
    Ok(())
}

fn about(path: &Path, result: io::Result<()>) -> io::Result<()> {
    result.map_err(|cause| io::Error::other(format!("cannot mount {}: {cause}", path.display())))
}

/// A folder cannot be renamed while something is mounted on it, by whatever path. So a copy of each
/// is stacked out of sight. A mount in its real place would make `git mv` into it fail.
fn fix_folders(folders: &[OsString], anchor: &Path) -> io::Result<()> {
    let folders = folders.iter().map(Path::new);
    let (above_anchor, others): (Vec<_>, Vec<_>) = folders.partition(|it| anchor.starts_with(it));
    // These are copied before the stack grows, or each would hold it once more.
    let copies: Vec<_> = above_anchor
        .iter()
        .map(|it| (*it, detached_copy(CWD, it)))
        .collect();
    let later_copies = others.iter().map(|it| (*it, detached_copy(CWD, it)));
    for (folder, copy) in copies.into_iter().chain(later_copies) {
        about(folder, copy.and_then(|it| attach(&it, anchor)))?;
    }
    Ok(())
}

/// Makes the stand-in for the path `part` below `target`. Where the real thing is to show, it makes
/// a place to mount that, and adds the path to `real_parts`.
fn build(
    stand_in: &StandIn,
    at: &Path,
    target: &Path,
    part: &Path,
    real_parts: &mut Vec<PathBuf>,
) -> io::Result<()> {
    match stand_in {
        StandIn::File { bytes, executable } => {
            fs::write(at, bytes)?;
            let mode = if *executable { 0o755 } else { 0o644 };
            fs::set_permissions(at, fs::Permissions::from_mode(mode))
        }
        StandIn::Link(destination) => symlink(destination, at),
        StandIn::Folder(entries) => {
            fs::create_dir(at)?;
            for (name, entry) in entries {
                build(entry, &at.join(name), target, &part.join(name), real_parts)?;
            }
            Ok(())
        }
        StandIn::Real => {
            let Ok(real) = target.join(part).symlink_metadata() else {
                return Ok(());
            };
            real_parts.push(part.to_owned());
            if real.is_dir() {
                fs::create_dir(at)
            } else {
                fs::write(at, "")
            }
        }
    }
}

fn cover(target: &Path, built: &Path, real_parts: &[PathBuf]) -> io::Result<()> {
    // Through this handle, the real files can still be reached once they are covered.
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let real = rustix::fs::open(target, flags, Mode::empty())?;
    attach(&detached_copy(CWD, built)?, target)?;
    for part in real_parts {
        // With no part, a file is shown in its own place.
        let place: PathBuf = target.join(part).components().collect();
        attach(&detached_copy(&real, part)?, &place)?;
        if place.is_file() {
            make_read_only(&place)?;
        }
    }
    Ok(())
}

fn detached_copy(folder: impl AsFd, path: &Path) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_RECURSIVE
        | OpenTreeFlags::AT_EMPTY_PATH
        | OpenTreeFlags::AT_SYMLINK_NOFOLLOW;
    Ok(mount::open_tree(folder, path, flags)?)
}

/// If the target is a link, this covers the link itself.
fn attach(copy: &OwnedFd, target: &Path) -> io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH;
    Ok(mount::move_mount(copy, "", CWD, target, flags)?)
}

fn make_read_only(mounted: &Path) -> io::Result<()> {
    // The kernel refuses a remount that would drop a restriction of the real file system.
    let restrictions = [
        (StatVfsMountFlags::NOSUID, MountFlags::NOSUID),
        (StatVfsMountFlags::NODEV, MountFlags::NODEV),
        (StatVfsMountFlags::NOEXEC, MountFlags::NOEXEC),
    ];
    let present = rustix::fs::statvfs(mounted)?.f_flag;
    let mut flags = MountFlags::BIND | MountFlags::RDONLY;
    for (restriction, flag) in restrictions {
        flags.set(flag, present.contains(restriction));
    }
    Ok(mount::mount_remount(mounted, flags, "")?)
}
