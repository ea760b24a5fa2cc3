//! Which values count as secrets: of the variables that agents are given, and of the files that they are.

use serde_json::Value;

/// Parts of a variable's name that mark its value as a secret.
const SECRET_NAMES: &[&str] = &["KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL", "AUTH"];
/// Replacing anything shorter would garble ordinary words and numbers.
const SHORTEST_SECRET: usize = 6;
/// From this length a value counts as a secret whatever its name, unless it is a path or an API's address.
const LONG_VALUE: usize = 12;

/// A word this long was made by a machine. With a digit in it, half as long is enough.
const RANDOM_WORD: usize = 20;
/// In a file, a secret's name ends in one of these. `AUTH_PROVIDER` and `TOKEN_TTL` name no secrets.
const SECRET_ENDINGS: &[&str] = &[
    "KEY",
    "KEY_BASE",
    "TOKEN",
    "SECRET",
    "PASS",
    "PASSWORD",
    "PASSPHRASE",
    "PWD",
    "CREDENTIALS",
    "AUTH",
];
/// Stand-ins that development databases use. As secrets they would vanish from every diff.
const PLACEHOLDERS: &[&str] = &[
    "changeme",
    "default",
    "development",
    "example",
    "password",
    "postgres",
    "secret",
    "testing",
];

/// For a variable that the operator has named, and so probably cares about.
pub(super) fn is_secret(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    if SECRET_NAMES.iter().any(|part| name.contains(part)) {
        value.len() >= SHORTEST_SECRET
    } else {
        // Whoever is asked to allow a command must be able to see where it connects.
        let is_address = name.ends_with("BASE_URL") && !value.contains(['@', '?']);
        value.len() >= LONG_VALUE && !value.starts_with('/') && !is_address
    }
}

/// The secrets in JSON, or in lines such as `NAME=value`, `name: value` or those of a PEM key.
///
/// Such a file holds many ordinary settings too, so this takes fewer values than [`is_secret`] does.
pub(super) fn secrets_in(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
        Ok(json @ Value::Object(_)) => add_from_json("", &json, &mut found),
        _ => text.lines().for_each(|line| add_from_line(line, &mut found)),
    }
    found
}

fn add_from_json(name: &str, json: &Value, found: &mut Vec<String>) {
    match json {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(name, field)| add_from_json(name, field, found)),
        Value::Array(items) => items.iter().for_each(|item| add_from_json(name, item, found)),
        // A key's lines are looked for one by one, since they may be written with either kind of line break.
        Value::String(text) if text.contains('\n') => text.lines().for_each(|line| add("", line, found)),
        Value::String(text) => add(name, text, found),
        _ => {}
    }
}

fn add_from_line(line: &str, found: &mut Vec<String>) {
    let line = line.trim();
    let assignment = line
        .split_once('=')
        .filter(|(name, value)| !name.contains(": ") && !value.trim_matches('=').is_empty());
    let (name, value) = assignment.or_else(|| line.split_once(": ")).unwrap_or(("", line));
    let value = value.trim();
    let quoted = ['"', '\'']
        .into_iter()
        .find_map(|quote| Some(value.strip_prefix(quote)?.split_once(quote)?.0));
    add(
        name,
        quoted.unwrap_or_else(|| value.split(" #").next().unwrap_or_default().trim()),
        found,
    );
}

fn add(name: &str, value: &str, found: &mut Vec<String>) {
    let address = value.split_once("://").map(|(_, rest)| rest);
    let password = address
        .and_then(|rest| rest.rsplit_once('@')?.0.split_once(':'))
        .map(|(_, password)| password);
    let is_random = |word: &str| {
        word.len()
            >= RANDOM_WORD
                / if word.contains(|it: char| it.is_ascii_digit()) {
                    2
                } else {
                    1
                }
    };
    let looks_random = !value.contains(' ') && value.split(|it: char| !it.is_ascii_alphanumeric()).any(is_random);
    let is_guarded =
        |value: &str| value.len() >= SHORTEST_SECRET && !PLACEHOLDERS.contains(&value.to_ascii_lowercase().as_str());
    let has_secrets_name = SECRET_ENDINGS
        .iter()
        .any(|ending| name.trim().to_ascii_uppercase().ends_with(ending));
    let is_named = has_secrets_name && address.is_none() && !value.starts_with(['/', '.', '~']) && is_guarded(value);
    found.extend((is_named || looks_random || password.is_some()).then(|| value.to_owned()));
    found.extend(password.filter(|password| is_guarded(password)).map(str::to_owned));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_settings_file_gives_its_secrets_and_none_of_its_ordinary_values() {
        let dotenv = "\u{feff}APP_NAME=shop-frontend\r\nexport STRIPE_KEY=\"sk test-1\" # ours\r\nAUTH_URL=http://localhost:3000\n\
                      DB_PASSWORD=postgres\nDSN=pg://shop:Hunter22@db/shop\nHOOK=https://example.org/B01234abcdEF\n\
                      # A note\ntoken: abc-123\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC==\nKEY_FILE=./certs/a.pem\n\
                      AUTH_PROVIDER=Google\nAUTH_TOKEN_TTL=604800\nSIGNING=AbCdEfGhIjKlMnOpQrStUv\nPASSWORD=correcthors";
        assert_eq!(
            secrets_in(dotenv),
            [
                "sk test-1",
                "pg://shop:Hunter22@db/shop",
                "Hunter22",
                "https://example.org/B01234abcdEF",
                "abc-123",
                "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC==",
                "AbCdEfGhIjKlMnOpQrStUv",
                "correcthors"
            ]
        );
        let json = r#"{"oauth": {"accessToken": "at-Secret", "scopes": ["user:inference"]}}"#;
        assert_eq!(secrets_in(json), ["at-Secret"]);
    }
}
