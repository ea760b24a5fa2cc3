//! Enums whose values are words, spelt the same in JSON, in SQL and in chat.

/// Declares such an enum. The literal after its name is what errors call it.
macro_rules! names {
    ($(#[$meta:meta])* $vis:vis enum $name:ident($what:literal) {
        $($(#[$variant_meta:meta])* $variant:ident = $word:literal),+ $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis enum $name {
            $($(#[$variant_meta])* $variant),+
        }

        impl $name {
            #[allow(dead_code, reason = "not every enum is listed whole")]
            $vis const ALL: &[Self] = &[$(Self::$variant),+];
            $vis const NAMES: &[&str] = &[$($word),+];

            $vis const fn as_str(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::model::Error;

            fn from_str(word: &str) -> $crate::model::Result<Self> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err($crate::model::Error::unknown_word($what, word, Self::NAMES)),
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
                $crate::model::parsed(deserializer)
            }
        }

        $crate::model::input::inline_schema!($name, { "type": "string", "enum": $name::NAMES });
    };
}

pub(crate) use names;
