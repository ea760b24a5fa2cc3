//! The verbs, in the order that help shows them.

use super::spec::{Kind, Param, Verb, VerbSpec};
use crate::model::{Access, Priority, Status, TemplateId};

/// The command that holds every verb.
pub(crate) const COMMAND: &str = "workboard";
pub(crate) const COMMAND_SUMMARY: &str = "A board of work for AI agents";
/// The command that turns a message into a card.
pub(crate) const CAPTURE_COMMAND: &str = "Add to Workboard";

/// What `grant` can give. No word makes an owner.
pub(crate) const ACCESS_WORDS: &[&str] = &["read", "write", "admin", "none"];

const STATUSES: Kind = Kind::Choice(Status::NAMES);
const PRIORITIES: Kind = Kind::Choice(Priority::NAMES);
const TEMPLATES: Kind = Kind::Choice(TemplateId::NAMES);

const CARD: Param = Param::new("card", Kind::Card, "The card's id, or the start of it")
    .required()
    .positional();
const CARDS: Param = Param::new("card", Kind::Card, "One or more cards").positional().many();
const YES: Param = Param::new("yes", Kind::Flag, "Take a new board or agent name as typed");
const FROM: Param = Param::new(
    "from",
    Kind::Text,
    "Go on from an earlier page, where there are no buttons",
)
.typed_only();
const BOARD: Param = Param::new("board", Kind::Board, "Another board than this channel's");
const SHARE: Param = Param::new("share", Kind::Flag, "Show the answer to the whole channel");
const NOTES: Param = Param::new("notes", Kind::Text, "What the agent needs to know");
const PRIORITY: Param = Param::new("priority", PRIORITIES, "Higher priorities start first");
const LABELS: Param = Param::new("labels", Kind::Text, "Labels, separated by commas");
const AGENT: Param = Param::new("agent", Kind::Agent, "The agent that should do it");
const AFTER: Param = Param::new("after", Kind::Card, "Cards that must be done first").many();
const FILE: Param = Param::new(
    "file",
    Kind::File,
    "A file to put on the card; in the terminal, its path",
);
const AT: Param = Param::new(
    "at",
    Kind::Time,
    "Not before this time: in 2h, tomorrow 9am, fri 14:00, 2030-01-31",
);

pub const VERBS: &[VerbSpec] = &[
    VerbSpec {
        verb: Verb::List,
        name: "list",
        access: Access::Read,
        summary: "List cards, those that need a person first",
        params: &[
            Param::new("word", Kind::Text, "A column, or words to search for").positional(),
            Param::new("mine", Kind::Flag, "Only cards that you made or follow"),
            Param::new("queued", Kind::Flag, "Only cards that will start by themselves"),
            Param::new("repeating", Kind::Flag, "Only the next card of each repeat"),
            Param::new("status", STATUSES, "Only cards in this column"),
            Param::new("priority", PRIORITIES, "Only cards of this priority"),
            Param::new("agent", Kind::Agent, "Only this agent's cards"),
            Param::new("label", Kind::Text, "Only cards with this label"),
            Param::new("search", Kind::Text, "Only cards that contain this text"),
            BOARD,
            Param::new("include-archived", Kind::Flag, "Archived cards too"),
            SHARE,
            FROM,
        ],
        example: "list --status ready --search login",
    },
    VerbSpec {
        verb: Verb::Show,
        name: "show",
        access: Access::Read,
        summary: "Show a card with its history",
        params: &[
            CARD,
            SHARE,
            Param::new("all", Kind::Flag, "Its whole history, however long"),
            Param::new("diff", Kind::Flag, "Its changed files"),
        ],
        example: "show 7f4a",
    },
    VerbSpec {
        verb: Verb::Status,
        name: "status",
        access: Access::Read,
        summary: "Show what each agent is doing and today's spend",
        params: &[
            Param::new("since", Kind::Text, "Catch up on this long instead: 24h, 7d"),
            Param::new(
                "allowed",
                Kind::Flag,
                "List what agents may do without asking, to withdraw any of it",
            ),
        ],
        example: "status",
    },
    VerbSpec {
        verb: Verb::Diagnostics,
        name: "diagnostics",
        access: Access::Read,
        summary: "Find cards that are stuck",
        params: &[BOARD, FROM],
        example: "diagnostics",
    },
    VerbSpec {
        verb: Verb::Follow,
        name: "follow",
        access: Access::Read,
        summary: "Be pinged when a card finishes or needs a person",
        params: &[CARD],
        example: "follow 7f4a",
    },
    VerbSpec {
        verb: Verb::Unfollow,
        name: "unfollow",
        access: Access::Read,
        summary: "Stop following a card",
        params: &[CARD],
        example: "unfollow 7f4a",
    },
    VerbSpec {
        verb: Verb::Help,
        name: "help",
        access: Access::Read,
        summary: "List the commands, or explain one",
        params: &[Param::new("verb", Kind::Verb, "The command to explain").positional()],
        example: "help create",
    },
    VerbSpec {
        verb: Verb::Create,
        name: "create",
        access: Access::Write,
        summary: "Add a card",
        params: &[
            Param::new("title", Kind::Text, "What is to be done")
                .required()
                .positional(),
            NOTES,
            PRIORITY,
            LABELS,
            AGENT,
            Param::new("status", STATUSES, "Its column; todo unless given"),
            BOARD,
            Param::new(
                "template",
                TEMPLATES,
                "Start from a kind of work, with its priority, labels and outline",
            ),
            AFTER,
            AT,
            Param::new("run", Kind::Flag, "Start an agent on it as soon as one can"),
            Param::new(
                "plan",
                Kind::Flag,
                "Have an agent split it into steps for you to approve",
            ),
            Param::new("every", Kind::Text, "Repeat it: day 9am, weekday 9:00, mon 9am, 6h"),
            YES,
            FILE,
        ],
        example: "create Fix the login test --priority high --run",
    },
    VerbSpec {
        verb: Verb::Dispatch,
        name: "dispatch",
        access: Access::Write,
        summary: "Start agents on the ready cards",
        params: &[
            BOARD,
            Param::new("max-starts", Kind::Count, "Start at most this many"),
            Param::new("dry-run", Kind::Flag, "Say what would happen and change nothing"),
        ],
        example: "dispatch --max-starts 1",
    },
    VerbSpec {
        verb: Verb::Move,
        name: "move",
        access: Access::Write,
        summary: "Move cards to another column",
        params: &[
            CARDS.required(),
            Param::new("status", STATUSES, "The column to move to").required(),
        ],
        example: "move 7f4a --status ready",
    },
    VerbSpec {
        verb: Verb::Start,
        name: "start",
        access: Access::Write,
        summary: "Start cards, or queue them until they can start",
        params: &[CARDS.required(), AGENT],
        example: "start 7f4a --agent codex",
    },
    VerbSpec {
        verb: Verb::Stop,
        name: "stop",
        access: Access::Write,
        summary: "Stop a card's agent, take it out of the queue, or end its repeat",
        params: &[CARD],
        example: "stop 7f4a",
    },
    VerbSpec {
        verb: Verb::Approve,
        name: "approve",
        access: Access::Write,
        summary: "Accept the work of a card in review",
        params: &[CARD],
        example: "approve 7f4a",
    },
    VerbSpec {
        verb: Verb::Retry,
        name: "retry",
        access: Access::Write,
        summary: "Start a card's next attempt, or queue it",
        params: &[
            CARD,
            Param::new("note", Kind::Text, "An answer or advice for the agent").positional(),
        ],
        example: "retry 7f4a Use the staging database",
    },
    VerbSpec {
        verb: Verb::Comment,
        name: "comment",
        access: Access::Write,
        summary: "Add a comment to a card; an agent at work on it is told",
        params: &[
            CARD,
            Param::new("text", Kind::Text, "The comment").required().positional(),
            FILE,
        ],
        example: "comment 7f4a It only fails on Safari",
    },
    VerbSpec {
        verb: Verb::Edit,
        name: "edit",
        access: Access::Write,
        summary: "Change a card; the word none clears notes, labels, agent, after or time",
        params: &[
            CARD,
            Param::new("title", Kind::Text, "A new title"),
            NOTES,
            PRIORITY,
            LABELS,
            AGENT,
            AFTER,
            Param::new("not-after", Kind::Card, "Cards that it need no longer wait for").many(),
            AT,
            YES,
        ],
        example: "edit 7f4a --priority urgent --at none",
    },
    VerbSpec {
        verb: Verb::Log,
        name: "log",
        access: Access::Write,
        summary: "Show the transcript of a card's latest attempt",
        params: &[CARD],
        example: "log 7f4a",
    },
    VerbSpec {
        verb: Verb::Archive,
        name: "archive",
        access: Access::Write,
        summary: "Put cards away, or bring them back",
        params: &[
            CARDS,
            Param::new("undo", Kind::Flag, "Bring them back"),
            Param::new("status", STATUSES, "In place of cards: this column; done unless given"),
            Param::new(
                "older",
                Kind::Text,
                "In place of cards: those there for longer than this, as in 7d",
            ),
            Param::new("yes", Kind::Flag, "Do not ask first").typed_only(),
        ],
        example: "archive 7f4a",
    },
    VerbSpec {
        verb: Verb::Board,
        name: "board",
        access: Access::Write,
        summary: "Pin a live board here that keeps itself up to date",
        params: &[],
        example: "board",
    },
    VerbSpec {
        verb: Verb::Pause,
        name: "pause",
        access: Access::Write,
        summary: "Start no more cards on this board; running ones carry on",
        params: &[BOARD],
        example: "pause",
    },
    VerbSpec {
        verb: Verb::Resume,
        name: "resume",
        access: Access::Write,
        summary: "Let cards start again, and release held or resting agents",
        params: &[BOARD],
        example: "resume",
    },
    VerbSpec {
        verb: Verb::Bind,
        name: "bind",
        access: Access::Owner,
        summary: "Open a board to this channel",
        params: &[Param::new(
            "board",
            Kind::Board,
            "The board; if left out, this channel's or else default",
        )
        .positional()],
        example: "bind shop",
    },
    VerbSpec {
        verb: Verb::Unbind,
        name: "unbind",
        access: Access::Owner,
        summary: "Close this channel's board to it",
        params: &[],
        example: "unbind",
    },
    VerbSpec {
        verb: Verb::Grant,
        name: "grant",
        access: Access::Owner,
        summary: "Give a person or a role access to this board, or list who has it",
        params: &[
            Param::new("who", Kind::Who, "A person or a role").positional(),
            Param::new("access", Kind::Choice(ACCESS_WORDS), "What they may do").positional(),
            BOARD,
        ],
        example: "grant slack:U111 write",
    },
];
