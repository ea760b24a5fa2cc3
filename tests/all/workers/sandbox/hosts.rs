//! Hosts that are put to an owner.

use super::network::Server;
use super::*;
use crate::support::discord::{Message, id_of};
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

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs bubblewrap and curl"]
async fn a_withdrawn_host_is_closed_to_a_running_worker_and_one_allowed_once_stays_open() {
    let (mut team, proxy, gate) = (Team::new().await, Server::start().await, decoy_folder());
    team.install.set_env("HTTP_PROXY", &format!("http://{}", proxy.address));
    let (agent, writable) = (json!(scripted_agent()), json!(gate.path()));
    team.install.configure(&format!(
        "[agents.builder]\ncommand = [{agent}]\nwritable = [{writable}]"
    ));
    let (_server, ada, wb) = (team.serve().await, team.discord.user("ada"), &team.install);
    let withdrawn = gate.path().join("withdrawn");
    let card = running(
        wb,
        &format!(
            "curl -sf one.invalid one.invalid two.invalid; until [ -e {} ]; do sleep 0.05; done; \
             curl -sf one.invalid two.invalid",
            withdrawn.display()
        ),
    );
    let request = async |host: &str, earlier: u64| {
        let is_it = |post: &Message| post.id > earlier && post.text().contains(&format!("Connect to {host}"));
        let find = |posts: Vec<Message>| {
            posts
                .into_iter()
                .find(|post| is_it(post) && post.labels().contains(&"Deny"))
        };
        team.discord
            .until(host, |world| find(world.posts(id_of("general"))))
            .await
    };
    ada.slash("start", &[("card", &card)]).await;
    let first = request("one.invalid", 0).await;
    ada.press(&first, "Always allow").await;
    ada.press(&request("two.invalid", 0).await, "Allow").await;
    let listed = ada.slash("status", &[("allowed", "true")]).await;
    ada.press(listed.message(), "Withdraw 1").await;
    fs::write(withdrawn, "").unwrap();
    ada.press(&request("one.invalid", first.id).await, "Deny").await;

    let card = wb.reaches(&card, "done").await;
    assert_eq!(printed(&card), ["SERVED"; 4].join("\n"));
    assert_eq!(
        decisions(&card),
        [
            "Always allowed: Connect to one.invalid",
            "Allowed: Connect to two.invalid",
            "Denied: Connect to one.invalid"
        ]
    );
}
