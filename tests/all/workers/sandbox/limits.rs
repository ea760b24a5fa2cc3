//! A worker's memory, processes and temporary files.

use super::*;

#[test]
#[ignore = "needs bubblewrap"]
fn memory_and_temporary_files_end_at_their_limits() {
    let wb = isolated("memory_mb = 200\ntemp_mb = 5");
    let memory = "for mb in 50 300; do dd if=/dev/zero of=/dev/null bs=${mb}M count=1 && echo $mb; done";
    assert_eq!(output_of(&wb, memory), "50");
    let files = "for place in /tmp /var/tmp /dev/shm; do head -c 9M /dev/zero > $place/file; du -m $place/file; done";
    assert_eq!(
        output_of(&wb, files),
        "5\t/tmp/file\n5\t/var/tmp/file\n5\t/dev/shm/file"
    );
}

/// Linux does not hold root to this limit, and tests may run as root. So this looks at the limit itself.
#[test]
#[ignore = "needs bubblewrap"]
fn the_limit_on_processes_is_set_and_cannot_be_raised() {
    let wb = isolated("max_processes = 300");
    assert_eq!(
        output_of(&wb, "bash -c 'ulimit -u 301; ulimit -Su; ulimit -Hu'"),
        "300\n300"
    );
}
