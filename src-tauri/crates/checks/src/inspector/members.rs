//! Holds a message's members against their types, which [`super::shapes`] gives.
//!
//! The official clients check each member that they know, and reject the whole message over one, even a
//! null. Members that a shape does not list are ignored, as they are there.

use std::fmt::Arguments;

use Type::*;
use scry_wire::json::{Json, Object};

use super::{content, is_integer};
use crate::{Revision, Rule, finding::Notes, rules::*};

pub(super) type Shape = &'static [(&'static str, Type)];

#[derive(Clone, Copy)]
pub(super) enum Type {
    Text,
    Boolean,
    Number,
    Integer,
    /// From 0 to 1.
    Fraction,
    /// A string or an integer.
    Id,
    OneOf(&'static [&'static str]),
    /// A string that passes a test, with the name for such strings.
    Formatted(&'static str, fn(&str) -> bool),
    Shaped(Shape),
    /// An object whose shape depends on one member. The shape under `""` is for an object without it.
    Tagged(&'static str, &'static [(&'static str, Type)]),
    /// As that, but any other value of the member is for another rule to judge, and gets the last shape.
    Switch(&'static str, &'static [(&'static str, Type)], &'static Type),
    Array(&'static Type),
    /// An object with keys of the sender's choosing.
    Map(&'static Type),
    /// Any of these, with the name for them all.
    Either(&'static str, &'static [Type]),
    /// An object of each of these shapes.
    All(&'static [Shape]),
    /// This, or from 2025-11-25 on an array of it.
    OneOrMany(&'static Type),
    /// A content block, with all that its `type` requires.
    Block,
    /// A value of another type is for a more specific rule to report. Its members are still checked here.
    OwnRule(&'static Type),
    Required(&'static Type),
    Nullable(&'static Type),
    /// Older revisions do not allow it.
    Since(Revision, &'static Type),
    /// Only the revisions with a handshake know this member.
    Legacy(&'static Type),
    /// Only those without one do.
    Modern(&'static Type),
}

/// It holds nothing that was sent, so it needs no redaction.
struct Fault {
    rule: &'static Rule,
    pointer: String,
    problem: String,
}

/// Says whether a receiver could take `object`. `subject` follows "In".
pub(super) fn check(subject: Arguments, object: &Object, wanted: Type, notes: &mut Notes) -> bool {
    let faults = of_object(object, wanted, notes);
    let is_sound = is_sound(&faults);
    for Fault { rule, pointer, problem } in faults {
        notes.add(rule, format!("In {subject}, `{pointer}` {problem}"));
    }
    is_sound
}

fn is_sound(faults: &[Fault]) -> bool {
    faults.iter().all(|fault| fault.rule.id == MEMBER_FORMAT.id)
}

fn of_object(object: &Object, wanted: Type, notes: &Notes) -> Vec<Fault> {
    // Unlike `Object::get`, this sees a null.
    let member = |key| object.members().filter(|(name, _)| *name == key).last().map(|(_, value)| value);
    match wanted {
        Shaped(shape) => shape
            .iter()
            .flat_map(|(key, wanted)| under(key, of_member(member(*key), *wanted, notes)))
            .collect(),
        All(shapes) => shapes.iter().flat_map(|shape| of_object(object, Shaped(shape), notes)).collect(),
        Map(item) => under("*", first(object.members().map(|(_, value)| of_value(value, *item, notes)))),
        Tagged(key, variants) => {
            let tag = member(key).map(Json::string);
            let is_tagged = |name: &str| match &tag {
                Some(tag) => !name.is_empty() && tag.as_deref() == Some(name),
                None => name.is_empty(),
            };
            match variants.iter().find(|(name, _)| is_tagged(name)) {
                Some((_, Since(since, _))) if predates(notes, *since) => under(key, too_new(notes)),
                Some((_, Since(_, variant))) => of_object(object, **variant, notes),
                Some((_, variant)) => of_object(object, *variant, notes),
                None if tag.is_none() => under(key, fault(&MEMBER_MISSING, "is missing".into())),
                None => {
                    let names: Vec<_> =
                        variants.iter().map(|(name, _)| *name).filter(|it| !it.is_empty()).collect();
                    under(key, fault(&MEMBER_TYPE, format!("is not {}", one_of(&names))))
                }
            }
        }
        Switch(key, variants, other) => {
            let tag = object.string(key).unwrap_or_default();
            let variant =
                variants.iter().find(|(name, _)| *name == tag).map_or(other, |(_, variant)| variant);
            of_object(object, *variant, notes)
        }
        Block => content::block_fault(object, notes).map_or_else(
            || of_object(object, super::shapes::BLOCK_OPTIONS, notes),
            |found| fault(&MEMBER_TYPE, format!("is {found}")),
        ),
        _ => Vec::new(),
    }
}

fn of_member(value: Option<Json>, wanted: Type, notes: &Notes) -> Vec<Fault> {
    match (wanted, value) {
        (Legacy(inner), _) if notes.revision.is_some() && !notes.is_modern() => {
            of_member(value, *inner, notes)
        }
        (Modern(inner), _) if notes.is_modern() => of_member(value, *inner, notes),
        (Required(_), None) => fault(&MEMBER_MISSING, "is missing".into()),
        (Legacy(_) | Modern(_), _) | (_, None) => Vec::new(),
        (_, Some(value)) => of_value(value, wanted, notes),
    }
}

fn of_value(value: Json, wanted: Type, notes: &Notes) -> Vec<Fault> {
    let expected = match (wanted, value.type_name()) {
        (Nullable(_), "null") | (Shaped([]), "object") => return Vec::new(),
        (Text | Id, "string") | (Boolean, "boolean") | (Number, "number") => return Vec::new(),
        (Integer | Id, _) if is_integer(value) => return Vec::new(),
        (Fraction, _) if value.number().is_some_and(|number| (0.0..=1.0).contains(&number)) => {
            return Vec::new();
        }
        (OneOf(words), _) if value.string().is_some_and(|word| words.contains(&&*word)) => return Vec::new(),
        (Formatted(_, passes), "string") if value.string().is_some_and(|text| passes(&text)) => {
            return Vec::new();
        }
        (Formatted(name, _), "string") => return fault(&MEMBER_FORMAT, format!("is not {name}")),
        (Either(_, types), _) if types.iter().any(|one| is_sound(&of_value(value, *one, notes))) => {
            return Vec::new();
        }
        (OwnRule(inner), _) => {
            let mut faults = of_value(value, *inner, notes);
            faults.retain(|fault| !(fault.pointer.is_empty() && fault.rule.id == MEMBER_TYPE.id));
            return faults;
        }
        (Since(since, _), _) if predates(notes, since) => return too_new(notes),
        (OneOrMany(_), "array") if predates(notes, Revision::Nov2025) => "an object".to_owned(),
        (Array(item) | OneOrMany(item), "array") => {
            return under("*", first(value.items().into_iter().map(|value| of_value(value, *item, notes))));
        }
        (
            Required(inner)
            | Nullable(inner)
            | OneOrMany(inner)
            | Since(_, inner)
            | Legacy(inner)
            | Modern(inner),
            _,
        ) => {
            return of_value(value, *inner, notes);
        }
        (Shaped(_) | All(_) | Tagged(..) | Switch(..) | Map(_) | Block, "object") => {
            return of_object(&value.object(), wanted, notes);
        }
        (Shaped(_) | All(_) | Tagged(..) | Switch(..) | Map(_) | Block, _) => "an object".to_owned(),
        (Text | Formatted(..), _) => "a string".to_owned(),
        (Boolean, _) => "a boolean".to_owned(),
        (Number, _) => "a number".to_owned(),
        (Integer, _) => "an integer".to_owned(),
        (Id, _) => "a string or an integer".to_owned(),
        (Fraction, _) => "a number from 0 to 1".to_owned(),
        (OneOf(words), _) => one_of(words),
        (Either(name, _), _) => name.to_owned(),
        (Array(_), _) => "an array".to_owned(),
    };
    let null = if value.type_name() == "null" { "null, " } else { "" };
    fault(&MEMBER_TYPE, format!("is {null}not {expected}"))
}

fn predates(notes: &Notes, since: Revision) -> bool {
    notes.revision.is_some_and(|revision| revision < since)
}

fn too_new(notes: &Notes) -> Vec<Fault> {
    let revision = notes.revision.map_or("", Revision::name);
    fault(&MEMBER_TYPE, format!("is of a kind that revision {revision} does not have"))
}

fn one_of(words: &[&str]) -> String {
    format!("{}`{}`", if words.len() > 1 { "one of " } else { "" }, words.join("`, `"))
}

fn fault(rule: &'static Rule, problem: String) -> Vec<Fault> {
    vec![Fault { rule, pointer: String::new(), problem }]
}

/// Items tend to share their faults, so the first that has each stands for the rest.
fn first(items: impl Iterator<Item = Vec<Fault>>) -> Vec<Fault> {
    let mut kept: Vec<Fault> = Vec::new();
    for fault in items.flatten() {
        if !kept.iter().any(|known| known.pointer == fault.pointer && known.rule.id == fault.rule.id) {
            kept.push(fault);
        }
    }
    kept
}

fn under(step: &str, mut faults: Vec<Fault>) -> Vec<Fault> {
    for fault in &mut faults {
        fault.pointer = format!("/{step}{}", fault.pointer);
    }
    faults
}
