//! Prints the neutral tree of each file: `cargo run -p goesred-grammars --example lower FILE...`

use goesred_grammars::{Language, Source, lower};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for path in std::env::args().skip(1) {
        let language = Language::of_path(&path).ok_or("no front end reads this extension")?;
        let text = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
        let source = Source { path: &path, text: &text, outside_macros: "" };
        println!("{path}\n{}", lower(language, source)?);
    }
    Ok(())
}
