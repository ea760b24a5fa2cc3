//! The references follow the tables.

use workboard::gateway::reference;

use crate::support::docs::assert_current;

#[test]
fn the_references_are_current() {
    assert_current("rpc.md", &reference::methods());
    assert_current("tools.md", &reference::tools());
}
