//! The commands that decide who hears of a board: binding, the live board and following.

use crate::auth::Grant;
use crate::commands::help::typed_command;
use crate::commands::service::Commands;
use crate::model::{BoardId, CardId, ChannelId, Error, PersonId, Result};
use crate::present::{self, Block, Line, Reply, Tone};

impl Commands {
    pub(super) async fn bind(
        &self,
        grant: &Grant,
        channel: ChannelId,
        board: BoardId,
        is_shared: bool,
    ) -> Result<Reply> {
        let bound = Line::from("This channel now has board ")
            .strong(board.to_string())
            .text(".");
        let lines = self
            .dispatcher
            .way_to_serve(&board)
            .map(|way| present::lines_to_serve(&board, way));
        self.store.write(grant, move |tx| tx.bind(&channel, &board)).await?;
        let mut reply = Reply::saying(Tone::Success, bound);
        reply.line(if is_shared {
            "Another organisation shares this channel. So only our own members can read it, and nothing of it is posted \
             here: answers are private, and notices go by DM."
        } else {
            "Everyone here can read it, and its notices will come here."
        });
        reply.line(Line::from("Add a card with ").code(typed_command("create")).text("."));
        if let Some(lines) = lines {
            reply.gap();
            reply.line(
                Line::new()
                    .strong("No agent serves this board yet.")
                    .text(" Add this to the config, and restart:"),
            );
            reply.blocks.push(Block::Verbatim(lines));
        }
        Ok(reply)
    }

    pub(super) async fn unbind(&self, grant: &Grant, channel: ChannelId) -> Result<Reply> {
        let board = self.store.write(grant, move |tx| tx.unbind(&channel)).await?;
        let board = board.ok_or_else(|| Error::refused("This channel has no board."))?;
        let closed = Line::from("Board ").strong(board.to_string());
        Ok(Reply::saying(
            Tone::Success,
            closed.text(" is closed to this channel. Its cards are kept."),
        ))
    }

    pub(super) async fn live_board(&self, grant: &Grant) -> Result<Reply> {
        let place = grant
            .origin()
            .cloned()
            .zip(grant.board().cloned())
            .filter(|_| !grant.is_private());
        let (channel, board) = place.ok_or_else(|| {
            Error::refused("A live board needs a bound channel in which everyone may read. Here, use /workboard list.")
        })?;
        self.store
            .write(grant, move |tx| tx.ask_for_live_board(&channel, board))
            .await?;
        Ok(Reply::saying(Tone::Success, "Pinning a live board here."))
    }

    pub(super) async fn follow(&self, grant: &Grant, id: CardId, person: PersonId, following: bool) -> Result<Reply> {
        let unfollow = typed_command(&format!("unfollow {}", id.short()));
        let card = self.store.set_following(grant, id, person, following).await?;
        let mut reply = present::changed(
            if following {
                "Following "
            } else {
                "No longer following "
            },
            &card,
            grant,
        );
        if following {
            reply.line(
                Line::from("You will be pinged on its notices until ")
                    .code(unfollow)
                    .text("."),
            );
        }
        Ok(reply)
    }
}
