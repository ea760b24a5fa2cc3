//! What `doctor` finds in a sandbox.

use super::*;

#[test]
#[ignore = "needs bubblewrap"]
fn a_toolchain_that_the_project_needs_must_work_inside() {
    let (tools, elsewhere, mut wb) = (decoy_folder(), decoy_folder(), isolated("workspace = 'shop'"));
    checkout(&wb.root().join("shop"), &[("go.mod", "")]);
    put(
        &tools.path().join("go"),
        &format!("#!/bin/sh\ncat {}/file", elsewhere.path().display()),
    );
    put_first_on_path(&mut wb, &[tools.path()]);
    let found = wb.run(&["doctor"]);
    assert_eq!(found.code, Some(1));
    for words in [
        "Its workspace has go.mod",
        "go fails in the sandbox (cat: ",
        "`readable`",
    ] {
        assert_holds(&found.stdout, words);
    }
    wb.configure(&format!("readable = [{}]", json!(elsewhere.path())));
    assert_holds(wb.ok(&["doctor"]), "Its sandbox runs sh, git");
}

#[test]
fn apparmors_refusal_is_named_with_its_fix() {
    let (tools, mut wb) = (decoy_folder(), isolated(""));
    let refusal = "echo 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2; exit 1";
    put(&tools.path().join("bwrap"), &format!("#!/bin/sh\n{refusal}"));
    put_first_on_path(&mut wb, &[tools.path()]);
    assert_holds(wb.run(&["doctor"]).stdout, "apparmor_parser");
    assert_holds(wb.chat(&["create Anything --run"]), "AppArmor");
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_old_bubblewrap_works_and_is_named() {
    let (tools, mut wb) = (decoy_folder(), isolated(""));
    let old = "case \"$*\" in --version) echo bubblewrap 0.6.1;; *--size*) exit 1;; *) PATH=${PATH#*:} exec bwrap \"$@\";; esac";
    put(&tools.path().join("bwrap"), &format!("#!/bin/sh\n{old}"));
    put_first_on_path(&mut wb, &[tools.path()]);
    assert_holds(wb.ok(&["doctor"]), "bubblewrap 0.6 is too old to limit temporary files");
}

#[test]
fn an_old_node_is_named() {
    let (tools, mut wb) = (decoy_folder(), install(""));
    wb.configure("[agents.claude]\nruntime = 'claude'\nisolation = 'none'");
    put(&tools.path().join("node"), "#!/bin/sh\necho v20.1.0");
    put(
        &tools.path().join("claude-agent-acp"),
        "#!/bin/sh\necho SyntaxError >&2; exit 1",
    );
    put_first_on_path(&mut wb, &[tools.path()]);
    assert_holds(wb.run(&["doctor"]).stdout, "claude-agent-acp needs Node 22 or later");
}
