//! Writing a result as JSON text, with no tree between.

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::model::{Card, Error, Result};
use crate::store::Tx;

pub(crate) type Json = Box<RawValue>;

pub(super) fn text(result: &impl Serialize) -> Result<Json> {
    to_raw_value(result).map_err(Error::internal)
}

/// Writes an object with these fields, in order and in camel case: `object! { card, proof_id: id }`.
macro_rules! object {
    ($($field:ident $(: $value:expr)?),+ $(,)?) => {{
        #[allow(non_camel_case_types, reason = "each field's type is named after the field")]
        mod shape {
            #[derive(serde::Serialize)]
            #[serde(rename_all = "camelCase")]
            pub(crate) struct Object<$($field),+> {
                $(pub $field: $field),+
            }
        }

        $crate::gateway::operations::results::text(&shape::Object { $($field $(: $value)?),+ })
    }};
}

pub(super) use object;

pub(super) fn card(tx: &Tx, card: Card) -> Result<Json> {
    object! { card: tx.view(card)? }
}
