//! The floor for a scan: parses and walks each file named on standard input, and does nothing else.

use std::io;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut parser = tree_sitter::Parser::new();
    let mut nodes = 0_u64;
    for path in io::stdin().lines() {
        let path = path?;
        let language = match path.rsplit('.').next() {
            Some("py") => tree_sitter_python::LANGUAGE,
            Some("rs") => tree_sitter_rust::LANGUAGE,
            Some("go") => tree_sitter_go::LANGUAGE,
            Some("js") => tree_sitter_javascript::LANGUAGE,
            Some("ts") => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Some("cs") => tree_sitter_c_sharp::LANGUAGE,
            Some("java") => tree_sitter_java::LANGUAGE,
            Some("kt") => tree_sitter_kotlin_sg::LANGUAGE,
            Some("rb") => tree_sitter_ruby::LANGUAGE,
            _ => continue,
        };
        parser.set_language(&language.into())?;
        let tree = parser.parse(std::fs::read(&path)?, None).ok_or("the parse was cancelled")?;
        let mut cursor = tree.walk();
        'walk: loop {
            nodes += u64::from(cursor.node().is_named());
            if !cursor.goto_first_child() {
                while !cursor.goto_next_sibling() {
                    if !cursor.goto_parent() {
                        break 'walk;
                    }
                }
            }
        }
    }
    println!("{nodes} named nodes");
    Ok(())
}
