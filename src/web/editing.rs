//! Creating and editing a card through its form.
//!
//! An edit is compared field by field with what its form first showed. A card's revision would not do: it changes with
//! each heartbeat and comment, so a running card could never be saved.

use axum::Form;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use super::answer::{Answer, Outcome};
use super::boards::show_sheet;
use super::filters::given;
use super::paths;
use super::values::{EDITABLE, Values};
use super::views::{self, CardForm};
use super::visitor::Visitor;
use crate::model::{Access, Card, CardId, Error, Result};
use crate::store::WriteTx;
use crate::{actions, board};

fn show_form(visitor: &Visitor, card: Option<&Card>, values: &Values) -> Answer {
    visitor.grant.require(Access::Write)?;
    let form = CardForm {
        card,
        values,
        base: values.to_json()?,
        agents: visitor.dispatcher().agent_names(&visitor.grant, None)?,
        boards: visitor.read(|tx| tx.board_ids(None))?,
    };
    show_sheet(visitor, &views::card_form(&form))
}

/// The query fills the form in.
pub(super) async fn new_card(visitor: Visitor, Query(values): Query<Values>) -> Answer {
    show_form(&visitor, None, &values)
}

pub(super) async fn edit_card(visitor: Visitor, Path(id): Path<CardId>) -> Answer {
    let card = visitor.read(|tx| tx.card(&id))?;
    show_form(&visitor, Some(&card), &Values::of(&card))
}

pub(super) async fn create(visitor: Visitor, Form(values): Form<Values>) -> Answer<Outcome> {
    let values = values.with_plain_line_breaks();
    let mut fields = values.fields(EDITABLE.iter().map(|(name, _)| *name).chain(["status", "templateId"]))?;
    let create = move |tx: &WriteTx| {
        fields.parents = values.parent(tx)?.map(|parent| parent.as_str().parse()).transpose()?;
        board::create(tx, fields)
    };
    let card = visitor.write(create).await?;
    Ok(Outcome {
        close: true,
        ..Outcome::saying(format!("Created {} in {}.", card.id.short(), card.status))
    })
}

pub(super) async fn save(visitor: Visitor, Path(id): Path<CardId>, Form(values): Form<Values>) -> Answer<Response> {
    let values = values.with_plain_line_breaks();
    let base = serde_json::from_str(values.get("base")).map_err(|_| Error::invalid("base: open the form again"))?;
    let page = paths::card(&id);
    Ok(match visitor.write(move |tx| merge(tx, &id, base, &values)).await? {
        None => Outcome {
            open: Some(page),
            ..Outcome::saying("Saved.")
        }
        .into_response(),
        Some(conflict) => (StatusCode::CONFLICT, conflict).into_response(),
    })
}

/// Writes the fields that differ from `base`. If someone else changed one of those, it writes none and says so.
fn merge(tx: &WriteTx, id: &CardId, mut base: Values, typed: &Values) -> Result<Option<Outcome>> {
    let stored = Values::of(&tx.card(id)?);
    let changed: Vec<_> = EDITABLE
        .into_iter()
        .filter(|(name, _)| typed.get(name) != base.get(name))
        .collect();
    let mut clashes = String::new();
    for &(name, label) in &changed {
        let theirs = stored.get(name);
        if theirs != base.get(name) && theirs != typed.get(name) {
            clashes += &match name {
                "scheduledAt" => format!("{label} was changed.\n"),
                _ => format!("{label} is now: {}\n", given(theirs).unwrap_or("(empty)")),
            };
            base.0.insert(name.to_owned(), theirs.to_owned());
        }
    }
    if !clashes.is_empty() {
        let said = format!("Someone else edited this card meanwhile.\n{clashes}Save again to replace that with yours.");
        return Ok(Some(Outcome {
            base: Some(base.to_json()?),
            ..Outcome::saying(said)
        }));
    }

    let fields = typed.fields(changed.iter().map(|(name, _)| *name))?;
    let parents = actions::ParentChange {
        add: Vec::from_iter(typed.parent(tx)?),
        ..Default::default()
    };
    actions::edit(tx, id, fields, parents)?;
    Ok(None)
}
