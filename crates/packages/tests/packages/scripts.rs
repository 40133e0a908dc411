//! The catalogue's own tools, from the user's registry and cache.

use vibeproof_packages::{Packages, Script};

#[tokio::test]
async fn each_script_declares_its_variable() {
    let packages = Packages::from_env().unwrap();
    for script in [Script::AxeCore, Script::FakeTimers, Script::AccessibleNames] {
        let code = packages.script(script).await.unwrap();
        assert!(code.contains(&format!("var {}=(()=>{{", script.variable())), "{script:?}");
    }
}
