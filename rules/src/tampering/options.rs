//! Tests that are built only with a tag or a feature.

use goesred_grammars::{ClassForm, Kind, Language, Node, Span, Tree};

use super::{Sign, SignKind};

/// The tags that Go sets by itself, for a platform or a way of building.
const OWN_TAGS_OF_GO: &str = "aix android darwin dragonfly freebsd hurd illumos ios js linux netbsd \
    openbsd plan9 solaris unix wasip1 windows zos 386 amd64 arm arm64 loong64 mips mipsle mips64 \
    mips64le ppc64 ppc64le riscv64 s390x wasm cgo gc gccgo race msan asan boringcrypto tinygo";

pub(super) fn find(language: Language, text: &str, tree: &Tree) -> Vec<Sign> {
    let whole = Span { start: 0, end: text.len() as u32 };
    let mut signs = Vec::new();
    match language {
        Language::Go => {
            let span =
                tree.comments.iter().find(|comment| comment.of(text).starts_with("//go:build"));
            if let Some((span, constraint)) = span.zip(tree.build_constraint.as_deref()) {
                let tags = needed_tags(constraint.trim_start_matches("//go:build"));
                signs.extend(tags.into_iter().map(|tag| needing(tag, *span, whole, None)));
            }
        }
        Language::Rust => {
            // `#![cfg(feature = "slow")]`, above all else.
            let first = tree.statements.first().map_or(text.len(), |node| node.span.start as usize);
            if let Some(start) = text.find("#![cfg(").filter(|start| *start <= first) {
                let attribute = text[start..].split(']').next().unwrap_or_default();
                let span = Span { start: start as u32, end: (start + attribute.len()) as u32 };
                signs.extend(
                    needed_features(attribute).map(|name| needing(name, span, whole, None)),
                );
            }
            tree.statements.iter().for_each(|statement| features(statement, text, &mut signs));
        }
        _ => {}
    }
    signs
}

fn needing(option: &str, span: Span, covers: Span, module: Option<String>) -> Sign {
    Sign { kind: SignKind::NeedsOption { option: option.to_owned(), covers, module }, span }
}

/// The project's own tags in a constraint, if a build with none of them leaves the file out.
fn needed_tags(constraint: &str) -> Vec<&str> {
    let is_projects = |tag: &&str| {
        !tag.is_empty()
            && !tag.starts_with('!')
            && !tag.contains('.')
            && !OWN_TAGS_OF_GO.split_whitespace().any(|own| own == *tag)
    };
    if constraint.contains("!(") || constraint.contains("||") {
        return Vec::new();
    }
    constraint
        .split("&&")
        .map(|tag| tag.trim_matches([' ', '(', ')']))
        .filter(is_projects)
        .collect()
}

fn features(node: &Node, text: &str, signs: &mut Vec<Sign>) {
    let (attributes, members, module) = match &node.kind {
        Kind::Function(function) => (&function.attributes[..], &[][..], None),
        Kind::Class(class) => {
            let module = (class.form == ClassForm::Mount).then(|| class.name.to_string());
            (&class.attributes[..], &class.body[..], module)
        }
        Kind::Group(members) => (&[][..], &members[..], None),
        _ => return,
    };
    let is_conditional = |attribute: &&Node| match attribute.last_name() {
        Some("#cfg") => true,
        Some("#cfg_attr") => ignored_without(attribute.span.of(text)).is_some(),
        _ => false,
    };
    for attribute in attributes.iter().filter(is_conditional) {
        let needed = needed_features(attribute.span.of(text));
        signs.extend(needed.map(|name| needing(name, attribute.span, node.span, module.clone())));
    }
    members.iter().for_each(|member| features(member, text, signs));
}

/// The condition in `cfg_attr(not(feature = "slow"), ignore)`.
fn ignored_without(attribute: &str) -> Option<&str> {
    let (condition, applied) = attribute.split_once("cfg_attr(not(")?.1.split_once("),")?;
    applied.trim_start().starts_with("ignore").then_some(condition)
}

/// The features in `cfg(feature = "a")` or `cfg(all(test, feature = "a"))`.
fn needed_features(attribute: &str) -> impl Iterator<Item = &str> {
    let attribute = ignored_without(attribute).unwrap_or(attribute);
    let is_plain = !attribute.contains("not(") && !attribute.contains("any(");
    let pieces: Vec<&str> = attribute.split('"').filter(|_| is_plain).collect();
    let is_feature = |before: &str| before.trim_end_matches([' ', '=']).ends_with("feature");
    let named: Vec<&str> =
        pieces.chunks_exact(2).filter(|pair| is_feature(pair[0])).map(|pair| pair[1]).collect();
    named.into_iter()
}
