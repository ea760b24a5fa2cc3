//! The reference in `docs/commands.md`, written from the verb table.

use workboard::commands::{VERBS, VerbSpec};
use workboard::model::TemplateId;
use workboard::present::template;

use crate::support::docs;

fn section(spec: &VerbSpec) -> String {
    let heading = format!(
        "### {}\n\n{}. Needs `{}`.\n\n    /workboard {}\n\n",
        spec.name, spec.summary, spec.access, spec.example
    );
    let rows: String = spec
        .params
        .iter()
        .map(|p| format!("| `{}` | {} |\n", p.spelling(), p.explanation()))
        .collect();
    if rows.is_empty() {
        heading
    } else {
        format!("{heading}| Option | Meaning |\n|---|---|\n{rows}\n")
    }
}

fn template_row(id: &TemplateId) -> String {
    let template = template(*id);
    format!(
        "| `{id}` | {} | {} | {} |\n",
        template.priority,
        template.labels,
        template.outline.replace('\n', " ")
    )
}

#[test]
fn the_reference_is_current() {
    let verbs: String = VERBS.iter().map(section).collect();
    let templates: String = TemplateId::ALL.iter().map(template_row).collect();
    let columns = "| Template | Priority | Labels | Added to the notes |\n|---|---|---|---|";
    docs::assert_current(
        "commands.md",
        &format!("## Verbs\n\n{verbs}## Templates\n\n{columns}\n{templates}"),
    );
}
