//! Files: taking one in ahead of the form that names it, and handing one out.

use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::{Path, Query};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::IntoResponse;
use serde::Deserialize;

use super::answer::Answer;
use super::filters::given;
use super::paths;
use super::visitor::Visitor;
use crate::actions::NewFile;
use crate::gateway::Recent;
use crate::model::{Error, Result, Upload};
use crate::present::printable_line;

/// Kept here, so that a form can name only what its sender uploaded.
#[derive(Clone, Default)]
pub(super) struct Uploads(Arc<Recent<Upload>>);

impl Uploads {
    /// `ids` has a space between each two.
    pub(super) fn named(&self, visitor: &Visitor, ids: &str) -> Result<Vec<NewFile>> {
        let find = |id: &str| {
            let upload = self.0.answer_to((&visitor.grant.actor().id, id)).get().cloned();
            upload
                .map(NewFile::Received)
                .ok_or_else(|| Error::invalid("A file was lost on the way. Send this again."))
        };
        ids.split_whitespace().map(find).collect()
    }
}

#[derive(Deserialize)]
pub(super) struct About {
    name: String,
    #[serde(default)]
    r#type: String,
}

/// Answers with the id by which a form names the file.
pub(super) async fn upload(
    visitor: Visitor,
    Extension(uploads): Extension<Uploads>,
    Query(file): Query<About>,
    body: Body,
) -> Answer<String> {
    let (store, grant) = (&visitor.shared.services.store, &visitor.grant);
    let upload = store
        .receive_file(grant, &file.name, given(&file.r#type), body.into_data_stream())
        .await?;
    let id = upload.id.clone();
    uploads
        .0
        .answer_to((&grant.actor().id, id.as_str()))
        .set(upload)
        .map_err(Error::internal)?;
    Ok(id)
}

/// Whatever type the file claims to have, a browser saves it and shows none of it.
pub(super) async fn download(visitor: Visitor, Path(id): Path<String>) -> Answer<impl IntoResponse> {
    let (attachment, content) = visitor.shared.services.store.read_file(&visitor.grant, &id)?;
    let name = printable_line(&attachment.file_name).to_string();
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (
            CONTENT_DISPOSITION,
            format!("attachment; filename*=UTF-8''{}", paths::encoded(&name)),
        ),
        (CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox".to_owned()),
    ];
    Ok((headers, Body::from_stream(content)))
}
