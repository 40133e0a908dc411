//! The user's own pictures as files of the app, and design faults that a screenshot shows.

use std::sync::atomic::{AtomicUsize, Ordering};

use vibeproof_model::scripted::{Answer, Vendor};

use crate::tally::*;

const APP: &str = "tools/tally";
/// One pixel, and a comment.
const LOGO: &[u8] =
    b"GIF89a\x01\0\x01\0\x80\0\0\xff\0\0\0\0\0!\xfe\x07at home\0,\0\0\0\0\x01\0\x01\0\0\x02\x02\x44\x01\0;";
const SKETCH: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 40 20"/>"#;

fn with_logo(heading: &'static str) -> Answer {
    let code = SOUND.titled(heading).code().replace("<h1>", r#"<img src={logo} alt="Logo" /><h1>"#);
    Answer::text(code.replacen("import ", "import logo from \"./attachments/our-logo.gif\";\nimport ", 1))
}

#[tokio::test]
async fn a_picture_outlives_an_edit_and_a_regeneration_and_is_published_only_if_used() {
    let vendor = models([with_logo("One"), with_logo("Two"), with_logo("Three")]).await;
    let product = product(&vendor);
    product.write("Our Logo!.png", LOGO);
    product.write("sketch.svg", SKETCH);
    let commands: [&[&str]; 3] = [
        &["create", APP, "--image", "Our Logo!.png"],
        &["edit", APP, "Call it Two", "--image", "sketch.svg", "--image", "Our Logo!.png"],
        &["create", APP, "--again"],
    ];
    for command in commands {
        let ran = product.run(&[command, &["--level", "quick", "--out", "site"]].concat()).await;
        assert_eq!(ran.code, 0, "{ran:?}");
        let assets = fs_err::read_dir(product.folder().join("site/assets")).unwrap().map(|entry| entry.unwrap().path());
        let [logo] = &Vec::from_iter(assets.filter(|path| path.is_file()))[..] else { panic!("{command:?}") };
        let logo = fs_err::read(logo).unwrap();
        assert!(logo.starts_with(b"GIF89a") && !String::from_utf8_lossy(&logo).contains("at home"));
    }
    let [created, _, again] = &requests(&vendor, Asked::Author)[..] else { panic!("a fix was needed") };
    assert!(created.mentions("attachments/our-logo.gif, 1 by 1: picture 1 above"));
    assert!(again.mentions("attachments/sketch.svg, 40 by 20: given earlier"));

    product.write("active.svg", SKETCH.replace("/>", " onload='go()'/>"));
    let refused = product.run(&["edit", APP, "Use it", "--image", "active.svg"]).await;
    assert!(refused.code == 2 && refused.json["error"].as_str().unwrap().contains("onload"), "{refused:?}");
}

#[tokio::test]
async fn a_design_fault_goes_to_the_fixer_with_its_place_and_no_remark_on_taste() {
    const FAULT: &str = "the Clear button runs off the right edge";
    let turn = AtomicUsize::new(0);
    let vendor = Vendor::start(move |request, _| match asked(request) {
        Asked::Planner | Asked::Learner => Answer::text(SPEC),
        Asked::Evaluator if turn.load(Ordering::SeqCst) == 1 => {
            Answer::text(format!("FAULT phone_layout (screenshot 2): {FAULT}\n{}", evaluate(request)))
        }
        Asked::Evaluator => Answer::text(evaluate(request)),
        Asked::Hunter => crate::tally::hunt_in_vain(request),
        Asked::Author => SOUND.titled(["One", "Two"][turn.fetch_add(1, Ordering::SeqCst)]).reply(),
    })
    .await;
    let ran = product(&vendor).run(&["create", APP]).await;
    assert_eq!(verdict(&ran.json), ("reached", "verified", 2), "{ran:?}");
    let fix = &requests(&vendor, Asked::Author)[1];
    assert!([FAULT, "on a phone", "viewport", "A view with a design fault"].iter().all(|text| fix.mentions(text)));
    assert!(!fix.mentions("<remarks>"));
}
