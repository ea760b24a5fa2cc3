//! Starting points for common kinds of work. Whatever the sender gives wins over the template.

use crate::model::{Priority, TemplateId};

pub struct Template {
    pub priority: Priority,
    pub labels: &'static str,
    /// Goes below the sender's own notes. It addresses the agent, so a card works without anyone filling it in.
    pub outline: &'static str,
}

pub fn template(id: TemplateId) -> Template {
    let (priority, labels, outline) = match id {
        TemplateId::Bugfix => (
            Priority::High,
            "fix, test",
            "Reproduce the fault and say what you saw.\n\
             Find its cause before changing anything.\n\
             It is fixed when a test that failed now passes.\n\
             Give that test's command and result as proof.",
        ),
        TemplateId::Docs => (
            Priority::Normal,
            "docs",
            "Find the page that readers would look in.\n\
             Say what you changed there.\n\
             Name the code or source that backs each new statement.",
        ),
        TemplateId::Release => (
            Priority::Urgent,
            "release",
            "List what this release contains.\n\
             Run the checks that guard it and give their results as proof.\n\
             Finish with the notes, and whatever is left for a person to do.",
        ),
        TemplateId::PrReview => (
            Priority::Normal,
            "review",
            "Say which part of the system the pull request touches.\n\
             List what could go wrong, worst first.\n\
             Back each finding with a line of code or a test run.",
        ),
        TemplateId::Plugin => (
            Priority::Normal,
            "plugin",
            "State what the plugin may and may not reach.\n\
             Document each setting that you add or change.\n\
             Cover the new behaviour with tests, and give their results as proof.",
        ),
    };
    Template {
        priority,
        labels,
        outline,
    }
}
