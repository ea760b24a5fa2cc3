//! The form that creates a card or edits one.

use maud::{Markup, html};

use super::pieces::{capitalised, file_picker, hidden, option, problem_line};
use super::sheet::Sheet;
use crate::model::{BoardId, Card, Priority, Status, TemplateId};
use crate::present::{status_heading, template};
use crate::web::filters::given;
use crate::web::paths::{self, with_query};
use crate::web::values::Values;

pub(crate) struct CardForm<'a> {
    /// `None` for a new card.
    pub card: Option<&'a Card>,
    pub values: &'a Values,
    /// The same values, for the server to compare an edit with.
    pub base: String,
    pub agents: Vec<String>,
    pub boards: Vec<BoardId>,
}

pub(crate) fn card_form(form: &CardForm) -> Sheet {
    let (values, page) = (form.values, form.card.map(|card| paths::card(&card.id)));
    let source = match &page {
        Some(page) => format!("{page}/edit"),
        None => with_query(
            "/new",
            &[("boardId", values.get("boardId")), ("status", values.get("status"))],
        ),
    };
    let body = html! {
        form #fields .form method="post" action=(source) autocomplete="off" data-write {
            label.field {
                span { "Title" }
                input type="text" name="title" value=(values.get("title")) dir="auto" required autofocus;
            }
            @if page.is_none() { (templates()) }
            label.field { span { "Notes" } textarea name="notes" dir="auto" { (values.get("notes")) } }
            (file_picker())
            (details(form))
            footer.row {
                (problem_line())
                @if let Some(page) = &page {
                    (hidden("base", &form.base))
                    button.primary { "Save" }
                    a.button.plain href=(page) data-sheet data-discard { "Cancel" }
                    button.end name="replace" hidden { "Replace theirs" }
                } @else {
                    button.primary { "Create" }
                    button.plain type="button" data-close data-discard { "Cancel" }
                }
            }
        }
    };
    let sheet = match form.card {
        Some(card) => Sheet::under(card, "Edit", body),
        None => Sheet::titled("New card", body),
    };
    Sheet {
        source: Some(source),
        ..sheet
    }
}

fn templates() -> Markup {
    let label = |id| match id {
        TemplateId::Bugfix => "Bug fix",
        TemplateId::Docs => "Docs",
        TemplateId::Release => "Release",
        TemplateId::PrReview => "PR review",
        TemplateId::Plugin => "Plugin",
    };
    html! {
        fieldset.field {
            legend { "Template" }
            .row {
                label.button.choice {
                    input type="radio" name="templateId" value="" data-priority=(Priority::default()) checked; "None"
                }
                @for &id in TemplateId::ALL {
                    @let template = template(id);
                    label.button.choice {
                        input type="radio" name="templateId" value=(id) data-priority=(template.priority)
                            data-labels=(template.labels) data-outline=(template.outline);
                        (label(id))
                    }
                }
            }
        }
    }
}

fn details(form: &CardForm) -> Markup {
    let values = form.values;
    let priority = given(values.get("priority")).unwrap_or(Priority::default().as_str());
    let status = given(values.get("status")).unwrap_or(Status::default().as_str());
    let line = |label: &str, name: &str, hint: &str, choices: Option<&str>| {
        html! {
            label.field.half {
                span { (label) }
                input type="text" name=(name) value=(values.get(name)) placeholder=(hint) list=[choices] dir="auto"
                    autocapitalize="off";
            }
        }
    };
    html! {
        label.field.half {
            span { "Priority" }
            select name="priority" {
                @for name in Priority::NAMES.iter().rev() { (option(name, &capitalised(name), priority)) }
            }
        }
        (line("Labels", "labels", "With commas between", None))
        (line("Agent", "agentId", "Default", Some("known-agents")))
        (line("Board", "boardId", BoardId::default().as_str(), Some("known-boards")))
        (line(if form.card.is_some() { "Also wait for" } else { "Wait for" }, "after", "A card's id", None))
        @if form.card.is_none() {
            label.field.half {
                span { "Column" }
                select name="status" { @for &each in Status::ALL { (option(each.as_str(), status_heading(each), status)) } }
            }
            label.field.half {
                span { "Then" }
                select name="then" {
                    (option("", "Leave it", "")) (option("start", "Start it", "")) (option("plan", "Plan it in steps", ""))
                }
            }
        }
        label.field.half.when {
            span { "Start time" } input type="datetime-local"; (hidden("scheduledAt", values.get("scheduledAt")))
        }
        datalist #known-agents { @for agent in &form.agents { option value=(agent) {} } }
        datalist #known-boards { @for board in &form.boards { option value=(board) {} } }
    }
}
