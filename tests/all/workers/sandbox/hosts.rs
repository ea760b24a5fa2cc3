//! Hosts that are put to an owner.

use super::network::Server;
use super::*;
use crate::support::discord::id_of;
use crate::support::team::Team;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs bubblewrap and curl"]
async fn a_host_is_asked_about_once_even_if_its_first_connections_give_up() {
    let (mut team, proxy, gate) = (Team::new().await, Server::start().await, decoy_folder());
    team.install.set_env("HTTP_PROXY", &format!("http://{}", proxy.address));
    let agent = format!(
        "[agents.builder]\ncommand = [{}]\nwritable = [{}]",
        json!(scripted_agent()),
        json!(gate.path())
    );
    team.install.configure(&agent);
    let (_server, ada, wb) = (team.serve().await, team.discord.user("ada"), &team.install);
    let [shown, gave_up] = ["shown", "gave-up"].map(|name| gate.path().join(name));
    let card = running(
        wb,
        &format!(
            "curl -s one.invalid & until [ -e {} ]; do sleep 0.05; done; kill $!; wait; touch {}; \
             curl -sf one.invalid one.invalid two.invalid two.invalid",
            shown.display(),
            gave_up.display()
        ),
    );
    ada.slash("start", &[("card", &card)]).await;
    let first = team
        .discord
        .post_saying(id_of("general"), "Connect to one.invalid")
        .await;
    fs::write(shown, "").unwrap();
    eventually("the first connection gives up", || gave_up.exists().then_some(())).await;
    assert_eq!(proxy.heads.lock().len(), 0);
    ada.press(&first, "Always allow").await;
    let second = team
        .discord
        .post_saying(id_of("general"), "Connect to two.invalid")
        .await;
    ada.press(&second, "Deny").await;

    let card = wb.reaches(&card, "done").await;
    assert_eq!(printed(&card), "SERVED\nSERVED");
    assert_eq!(
        decisions(&card),
        [
            "Always allowed: Connect to one.invalid",
            "Denied: Connect to two.invalid"
        ]
    );

    // Another request is open meanwhile, and nobody answers it.
    let next = running(wb, "curl -s three.invalid > /dev/null 2>&1 & curl -sf one.invalid");
    ada.slash("start", &[("card", &next)]).await;
    assert_eq!(printed(&wb.reaches(&next, "done").await), "SERVED");
}
