//! Drops the second import of the same thing.

use crate::app::App;
use crate::fix::Fix;
use crate::linkage::{Binding, DEFAULT, Import, NAMESPACE};
use crate::script::Script;

pub(super) fn find(app: &App, script: &Script) -> Vec<Fix> {
    let mut bindings: Vec<_> = script.bindings().filter(|(import, _)| !import.is_reexport).collect();
    // Of a type and a value, the value is kept.
    bindings.sort_by_key(|(_, binding)| (binding.local, binding.is_type));
    let mut fixes = Vec::new();
    for namesakes in bindings.chunk_by(|a, b| a.1.local == b.1.local) {
        for (index, later) in namesakes.iter().enumerate() {
            if namesakes[..index].iter().any(|earlier| is_same(app, script, *earlier, *later)) {
                fixes.push(
                    Fix::new(script, later.1.span, format!("dropped a second import of `{}`", later.1.local))
                        .drop_import(later.1),
                );
            }
        }
    }
    fixes
}

fn is_same(app: &App, script: &Script, a: (&Import, &Binding), b: (&Import, &Binding)) -> bool {
    let is_whole = |binding: &Binding| matches!(binding.imported, DEFAULT | NAMESPACE);
    let is_twin = |names: [&str; 2]| names.contains(&a.0.source) && names.contains(&b.0.source);
    let is_same_module = app.resolve(script, a.0.source) == app.resolve(script, b.0.source)
        || is_twin(["react-router", "react-router-dom"])
        || is_twin(["framer-motion", "motion/react"]);
    is_same_module && (a.1.imported == b.1.imported || is_whole(a.1) && is_whole(b.1))
        || script.uses(a.1.local).is_empty()
}

#[cfg(test)]
mod tests {
    use crate::testing::{fixes, leaves};

    #[test]
    fn cases() {
        let app = "export default () => [useState, useRef];";
        let with = |imports: &str| format!("{imports}\n{app}");
        let once = with("import { useState, useRef } from 'react';");
        fixes("duplicate-import", &with("import { useState, useRef, useState } from 'react';"), &once);
        fixes(
            "duplicate-import",
            &with("import { useState, useRef } from 'react';\nimport { useRef } from 'react';"),
            &once,
        );
        leaves(&with("import { useState } from 'react';\nimport { useRef } from 'react';"));
    }
}
