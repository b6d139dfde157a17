//! A pass over a YAML document that builds nothing: it enforces limits and finds lines.

use std::cell::Cell;
use std::collections::HashSet;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

const MAX_DEPTH: usize = 32;
/// Counted with aliases expanded; every value also counts for [`VALUE_BYTES`].
const MAX_EXPANDED_BYTES: usize = 16 << 20;
const VALUE_BYTES: usize = 32;
/// Far above [`MAX_DEPTH`], since brackets in text count too.
const MAX_OPEN_BRACKETS: usize = 1000;

/// Refuses duplicate keys, deep nesting and runaway aliases.
pub fn vet(text: &str) -> Result<(), serde_yaml::Error> {
    walk(text, None)
}

/// The line of the value at `path`, or else of the nearest value that encloses it.
pub fn line_of(text: &str, path: &str) -> Option<usize> {
    let path: Vec<&str> = path.split('/').collect();
    let error =
        (1..=path.len()).rev().find_map(|length| walk(text, Some(&path[..length])).err())?;
    Some(error.location()?.line())
}

/// The parser's time grows with the square of bracket depth, so this has to come before it.
pub fn nested_too_deep(text: &str) -> Option<usize> {
    let mut open = 0usize;
    let at = text.lines().position(|line| {
        line.bytes().any(|byte| {
            match byte {
                b'[' | b'{' => open += 1,
                b']' | b'}' => open = open.saturating_sub(1),
                _ => {}
            }
            open > MAX_OPEN_BRACKETS
        })
    });
    at.map(|index| index + 1)
}

fn walk(text: &str, seek: Option<&[&str]>) -> Result<(), serde_yaml::Error> {
    Walk { spent: &Cell::new(0), depth: 0, seek }
        .deserialize(serde_yaml::Deserializer::from_str(text))
}

#[derive(Clone, Copy)]
struct Walk<'a> {
    spent: &'a Cell<usize>,
    depth: usize,
    /// What is left of the path. The parser tells a position only through an error, so arrival is one.
    seek: Option<&'a [&'a str]>,
}

impl Walk<'_> {
    fn arrive<E: Error>(self, bytes: usize) -> Result<(), E> {
        self.spent.set(self.spent.get() + VALUE_BYTES + bytes);
        if self.seek.is_some_and(<[_]>::is_empty) {
            Err(E::custom("found"))
        } else if self.depth > MAX_DEPTH {
            Err(E::custom(format!("nested more than {MAX_DEPTH} levels deep")))
        } else if self.spent.get() > MAX_EXPANDED_BYTES {
            Err(E::custom("aliases expand this file past the limit of 16 MiB"))
        } else {
            Ok(())
        }
    }

    fn enter(self, key: &str) -> Self {
        let seek = self.seek.and_then(|path| {
            path.strip_prefix(&[key]).map(|rest| rest.len()).map(|left| &path[path.len() - left..])
        });
        Self { depth: self.depth + 1, seek, ..self }
    }
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($visit:ident($($type:ty)?)),*) => {
        $(fn $visit<E: Error>(self $(, _: $type)?) -> Result<(), E> { self.arrive(0) })*
    };
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("plain YAML, without tags")
    }

    scalars!(
        visit_unit(),
        visit_none(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_i128(i128),
        visit_u128(u128),
        visit_f64(f64)
    );

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        self.arrive(text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        self.arrive(0)?;
        let mut index = 0;
        while list.next_element_seed(self.enter(&index.to_string()))?.is_some() {
            index += 1;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        self.arrive(0)?;
        let mut keys = HashSet::new();
        while let Some(key) = map.next_key_seed(NewKey(&mut keys))? {
            self.arrive(key.len())?;
            map.next_value_seed(self.enter(&key))?;
        }
        Ok(())
    }
}

struct NewKey<'a>(&'a mut HashSet<String>);

impl<'de> DeserializeSeed<'de> for NewKey<'_> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<String, D::Error> {
        input.deserialize_str(self)
    }
}

impl Visitor<'_> for NewKey<'_> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key (text that starts with `{{` needs quotes)")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<String, E> {
        match self.0.insert(key.to_owned()) {
            true => Ok(key.to_owned()),
            false => Err(E::custom(format!("duplicate key `{key}`"))),
        }
    }
}
