//! Creating and editing a card through its form.
//!
//! An edit is compared field by field with what its form first showed. A card's revision would not do: it changes with
//! each heartbeat and comment, so a running card could never be saved.

use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Form};

use super::actions::started;
use super::answer::{Answer, Outcome};
use super::files::Uploads;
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
    Ok(views::card_form(&form).into())
}

/// The query fills the form in.
pub(super) async fn new_card(visitor: Visitor, Query(values): Query<Values>) -> Answer {
    show_form(&visitor, None, &values)
}

pub(super) async fn edit_card(visitor: Visitor, Path(id): Path<CardId>) -> Answer {
    let card = visitor.read(|tx| tx.card(&id))?;
    show_form(&visitor, Some(&card), &Values::of(&card))
}

pub(super) async fn create(
    visitor: Visitor,
    Extension(uploads): Extension<Uploads>,
    Form(values): Form<Values>,
) -> Answer<Outcome> {
    let mut values = values.with_plain_line_breaks();
    let files = values.take_files(&visitor, &uploads)?;
    let mut fields = values.fields(EDITABLE.iter().map(|(name, _)| *name).chain(["status", "templateId"]))?;
    fields.is_plan = values.get("then") == "plan";
    let runs = !values.get("then").is_empty();
    if let Some(status) = fields.status.filter(|status| runs && !status.is_startable()) {
        return Err(Error::invalid(format!("A card cannot start from {status}. Choose another column.")).into());
    }
    let files = visitor.actions().upload(&visitor.grant, files).await?;
    let create = move |tx: &WriteTx| {
        fields.parents = values.parent(tx)?.map(|parent| parent.as_str().parse()).transpose()?;
        let card = board::create(tx, fields)?;
        if files.is_empty() {
            Ok(card)
        } else {
            board::attach(tx, &card.id, &files)
        }
    };
    let (id, said) = if runs {
        let create = |tx: &WriteTx| create(tx).map(|card| vec![card]);
        let (_, mut starts) = visitor.actions().create_and_start(&visitor.grant, create).await?;
        let (id, start) = starts.pop().ok_or_else(|| Error::internal("a new card had no start"))?;
        // The card exists whatever comes of the start, and an error would have it created twice.
        let told = started(start).map_or_else(
            |cause| format!("Not started. {cause}"),
            |it| it.said.unwrap_or_default(),
        );
        let said = format!("Created {}. {told}", id.short());
        (id, said)
    } else {
        let card = visitor.write(create).await?;
        let said = format!("Created {} in {}.", card.id.short(), card.status);
        (card.id, said)
    };
    Ok(Outcome {
        close: true,
        edit: Some(paths::card(&id) + "/edit"),
        ..Outcome::saying(said)
    })
}

pub(super) async fn save(
    visitor: Visitor,
    Extension(uploads): Extension<Uploads>,
    Path(id): Path<CardId>,
    Form(values): Form<Values>,
) -> Answer<Response> {
    let mut values = values.with_plain_line_breaks();
    // The button that overrules a clash carries what the visitor was shown of it.
    let base = given(values.get("replace")).unwrap_or(values.get("base"));
    let base = serde_json::from_str(base).map_err(|_| Error::invalid("base: open the form again"))?;
    let files = values.take_files(&visitor, &uploads)?;
    let files = visitor.actions().upload(&visitor.grant, files).await?;
    let saved = Outcome {
        open: Some(paths::card(&id)),
        base: Some(values.editable().to_json()?),
        ..Outcome::saying("Saved.")
    };
    let save = move |tx: &WriteTx| {
        let conflict = merge(tx, &id, base, &values)?;
        if conflict.is_none() && !files.is_empty() {
            board::attach(tx, &id, &files)?;
        }
        Ok(conflict)
    };
    Ok(match visitor.write(save).await? {
        None => saved.into_response(),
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
        let said = format!(
            "Someone else edited this card meanwhile, so nothing was saved.\n{}",
            clashes.trim_end()
        );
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
