//! What every sandbox holds, whatever its policy.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::bubblewrap::{HOSTNAME, identity};
use crate::sandbox::job::Mount;

/// The home folder inside.
pub(crate) const HOME: &str = "/run/sandbox/home";
pub(crate) const OUR_PROGRAM: &str = "/run/sandbox/enter";
pub(super) const USER: &str = "worker";
pub(super) const TEMPORARY: &[&str] = &["/tmp", "/var/tmp", "/dev/shm"];

const PROGRAMS: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/gnu/store",
];

/// What programs need of `/etc`. Not `profile`, which would reset `PATH`, nor any file that may hold a token.
const SETTINGS: &[&str] = &[
    "alternatives",
    "ca-certificates",
    "crypto-policies",
    "fonts",
    "ld.so.cache",
    "localtime",
    "maven/logging",
    "maven/m2.conf",
    "mime.types",
    "os-release",
    "pki/ca-trust",
    "pki/tls/cert.pem",
    "pki/tls/certs",
    "protocols",
    "services",
    "ssl/cert.pem",
    "ssl/certs",
    "ssl/openssl.cnf",
    "static/ssl",
];

/// The places of services' settings among the system's programs.
pub(super) const HIDDEN: &[&str] = &["/usr/local/etc", "/usr/etc/npmrc"];

/// The usual places of credentials under the home folder. They stay hidden when a folder above them is listed.
pub(super) const CREDENTIALS: &[&str] = &[
    ".aws",
    ".azure",
    ".bash_history",
    ".cargo/credentials.toml",
    ".claude",
    ".claude.json",
    ".codex",
    ".config/gcloud",
    ".config/gh",
    ".config/systemd",
    ".docker",
    ".gemini",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".netrc",
    ".npmrc",
    ".openclaw",
    ".pypirc",
    ".ssh",
    ".zsh_history",
];

/// The host's paths that are shown, where they exist.
pub(super) fn shown() -> impl Iterator<Item = PathBuf> {
    let etc = Path::new("/etc");
    // Debian keeps part of each Java here, under a name with its version.
    let javas = fs::read_dir(etc).into_iter().flatten().flatten();
    let javas = javas.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"java"));
    (PROGRAMS.iter().map(PathBuf::from))
        .chain(SETTINGS.iter().map(|name| etc.join(name)))
        .chain(javas.map(|entry| entry.path()))
}

/// Makes `/etc` a folder of our own with copies of the system's small files, unless the host's is listed or holds
/// something that a worker may write.
pub(super) fn gather_settings(mounts: &mut BTreeMap<PathBuf, Mount>) {
    let etc = Path::new("/etc");
    let is_writable = |(place, mount): (&PathBuf, &Mount)| place.starts_with(etc) && matches!(mount, Mount::Write(_));
    if mounts.contains_key(etc) || mounts.iter().any(is_writable) {
        return;
    }
    mounts.insert(etc.into(), Mount::Empty);
    for name in SETTINGS {
        if let Some(mount) = mounts.get_mut(&etc.join(name))
            && let Mount::Read(source) = mount
        {
            *mount = Mount::copy_of(source.clone());
        }
    }
}

/// What does not come from the host's own place. `home` is the card's home on the host.
pub(super) fn made(home: PathBuf, our_program: &Path) -> Vec<(PathBuf, Mount)> {
    let (user, group) = identity();
    let file = |text: String| Mount::File(text.into());
    let mounts = [
        (
            "/etc/passwd",
            file(format!("{USER}:x:{user}:{group}::{HOME}:/bin/sh\n")),
        ),
        ("/etc/group", file(format!("{USER}:x:{group}:\n"))),
        (
            "/etc/hosts",
            file(format!("127.0.0.1 localhost {HOSTNAME}\n::1 ip6-localhost\n")),
        ),
        (HOME, Mount::Write(home)),
        (OUR_PROGRAM, Mount::Read(our_program.into())),
    ];
    mounts.into_iter().map(|(place, mount)| (place.into(), mount)).collect()
}
