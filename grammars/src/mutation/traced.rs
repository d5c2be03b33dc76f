//! A file that records which of its functions run, and holds no mutant.

use super::{Edit, Outline, apply};
use crate::Language;

impl Outline {
    /// The file, made to record that scope `n` ran as the number `first + n`.
    ///
    /// Go and Rust append it as a line to the file `trace`, once in each process. Python calls
    /// `reach` of the module `goesred_trace`, and JavaScript calls `process.goesredReach`.
    pub fn traced(&self, first: usize, trace: &str) -> String {
        let mut edits = Vec::new();
        if self.language == Language::Go {
            edits.extend(self.go_recorder(first, trace));
        }
        for (index, scope) in self.scopes.iter().enumerate().filter(|(_, it)| it.is_traced) {
            edits.extend(scope.beginning_with(&self.recording(first, index, trace)));
        }
        apply(&self.text, edits)
    }

    fn recording(&self, first: usize, scope: usize, trace: &str) -> String {
        let number = first + scope;
        let reach = format!("process?.goesredReach?.({number}, globalThis)");
        match self.language {
            Language::Python => format!("__import__('goesred_trace').reach({number})"),
            Language::Go => format!("goesredReach{first}({scope})"),
            Language::Rust => format!(
                "#[allow(warnings, unused_extern_crates, unused_qualifications)] {{ extern crate std; \
                 static REACHED: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false); \
                 if !REACHED.swap(true, std::sync::atomic::Ordering::Relaxed) {{ \
                 let _ = std::fs::OpenOptions::new().append(true).create(true).open({trace:?})\
                 .and_then(|mut file| std::io::Write::write_all(&mut file, b\"{number}\\n\")); }} }}"
            ),
            Language::TypeScript => format!("void (globalThis as any).{reach}"),
            _ => format!("void globalThis.{reach}"),
        }
    }

    fn go_recorder(&self, first: usize, trace: &str) -> [Edit; 2] {
        let count = self.scopes.len();
        let recorder = format!(
            r#"
var goesredReached{first} [{count}]uint32

func goesredReach{first}(scope int) {{
	if goesredAtomic.CompareAndSwapUint32(&goesredReached{first}[scope], 0, 1) {{
		file, _ := goesredOs.OpenFile({trace:?}, goesredOs.O_APPEND|goesredOs.O_CREATE|goesredOs.O_WRONLY, 0600)
		file.WriteString(goesredText.Itoa({first}+scope) + "\n")
		file.Close()
	}}
}}
"#
        );
        let end = self.text.len() as u32;
        [Edit::insert(self.header_end, super::go::IMPORTS), Edit::insert(end, recorder)]
    }
}
