//! The table of tools. It drives the calls, `tools/list` and docs/tools.md.

use std::sync::LazyLock;

use super::tool::Tool;
use crate::gateway::operations::{boards, cards, claims, dispatching, evidence, lists, notifications};

// An agent sets none of the fields that record a run, such as `execution` and `metadata`.
const NEW_CARD: &str = "title* notes status priority labels agentId parents tenant boardId createdByCardId \
                        idempotencyKey skills workspace maxRuntimeSeconds maxRetries scheduledAt";
const NEW_CHILD: &str = "title* notes agentId priority labels boardId tenant skills workspace maxRuntimeSeconds \
                         maxRetries idempotencyKey after";
const SPECIFICATION: &str = "id title notes agentId priority labels boardId tenant skills workspace \
                             maxRuntimeSeconds maxRetries summary";
const BOARD: &str = "id* name description icon color automationJobId defaultWorkspace orchestration";

pub(crate) static TOOLS: LazyLock<[Tool; 35]> = LazyLock::new(|| {
    [
        Tool::new("workboard_list", lists::briefs()),
        Tool::new("workboard_read", cards::read()).for_workers(),
        Tool::new("workboard_runs", cards::runs()).for_workers(),
        Tool::new("workboard_create", cards::create())
            .only(NEW_CARD)
            .for_workers(),
        Tool::new("workboard_link", cards::link_dependency()).taking_a_key(),
        Tool::new("workboard_move", cards::move_to())
            .only("id status*")
            .for_workers(),
        Tool::new("workboard_specify", cards::specify())
            .only(SPECIFICATION)
            .for_workers(),
        Tool::new("workboard_decompose", cards::decompose())
            .only_at("/properties/children/items", NEW_CHILD)
            .for_workers(),
        Tool::new("workboard_claim", claims::claim()).only("id ttlSeconds"),
        Tool::new("workboard_heartbeat", claims::heartbeat())
            .only("id note")
            .for_every_run(),
        Tool::new("workboard_release", claims::release())
            .only("id status")
            .for_workers(),
        Tool::new("workboard_complete", claims::complete()).for_every_run(),
        Tool::new("workboard_block", claims::block()).for_every_run(),
        Tool::new("workboard_protocol_violation", claims::protocol_violation()).for_workers(),
        Tool::new("workboard_unblock", claims::unblock()).taking_a_key(),
        Tool::new("workboard_promote", claims::promote()).taking_a_key(),
        Tool::new("workboard_reassign", claims::reassign()).taking_a_key(),
        Tool::new("workboard_reclaim", claims::reclaim()).taking_a_key(),
        Tool::new("workboard_comment", evidence::comment()).for_workers(),
        Tool::new("workboard_proof", evidence::proof_with_artifact()).for_workers(),
        Tool::new("workboard_worker_log", evidence::worker_log()).for_workers(),
        Tool::new("workboard_attachment_add", evidence::add_attachment()).for_workers(),
        Tool::new("workboard_attachment_read", evidence::read_attachment()).for_workers(),
        Tool::new("workboard_attachment_delete", evidence::delete_attachment())
            .for_workers()
            .destructive(),
        Tool::new("workboard_dispatch", dispatching::data_pass()),
        Tool::new("workboard_boards", boards::list()),
        Tool::new("workboard_stats", boards::stats()),
        Tool::new("workboard_board_create", boards::upsert()).only(BOARD),
        Tool::new("workboard_board_archive", boards::archive()),
        Tool::new("workboard_board_delete", boards::delete()).destructive(),
        Tool::new("workboard_notify_subscribe", notifications::subscribe()),
        Tool::new("workboard_notify_list", notifications::list()),
        Tool::new("workboard_notify_unsubscribe", notifications::unsubscribe()).destructive(),
        Tool::new("workboard_notify_events", notifications::events()),
        Tool::new("workboard_notify_advance", notifications::advance()).only("subscriptionId* limit"),
    ]
});
