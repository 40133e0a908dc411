//! Only what a person can see, now or after scrolling, counts.

use crate::harness::{block_on, check, check_failures, open, run};

/// The pages, of which each holds `INSIDE`, whose content some way of looking does not find as `visible` says.
fn misjudged(pages: &[&'static str], visible: bool) -> Vec<String> {
    let steps = match visible {
        true => "see: Plain words\n see: { role: button, name: Act }\n expect: { that: { css: p }, count: 1 }",
        false => "not_see: Plain words\n not_see: { role: button, name: Act }\n expect: { that: { css: p }, count: 0 }",
    };
    let judge = async |html: &&str| {
        let mut page = open(&html.replace("INSIDE", "<p>Plain words</p><button>Act</button>")).await;
        let held = run(&mut page, steps).await;
        let snapshot = page.snapshot().await.unwrap().to_string();
        let is_right = held.is_ok() && ["Plain words", "Act"].iter().all(|text| snapshot.contains(text) == visible);
        (!is_right).then(|| format!("{html}: {held:?} {snapshot}"))
    };
    block_on(futures::future::join_all(pages.iter().map(judge))).into_iter().flatten().collect()
}

#[test]
fn clipped_collapsed_and_slid_away_content_is_not_visible() {
    let pages = [
        "<div style='height:0;overflow:hidden'>INSIDE</div>",
        "<div style='max-height:0;overflow:auto;border:1px solid'><div style=overflow:auto>INSIDE</div></div>",
        "<div style='width:0;overflow-x:clip'>INSIDE</div>",
        "<div style='height:0;contain:paint'>INSIDE</div>",
        "<div style='display:grid;grid-template-rows:0fr'><div style=overflow:hidden>INSIDE</div></div>",
        "<div style='clip-path:inset(0 0 100% 0)'>INSIDE</div>",
        "<div style='clip-path:circle(0 at 50% 50%)'><div style=position:fixed>INSIDE</div></div>",
        "<div style='clip-path:polygon(0 0,100% 0,100% 0,0 0)'>INSIDE</div>",
        "<div style='position:absolute;clip:rect(0,0,0,0)'>INSIDE</div>",
        "<details><summary>More</summary>Plain words INSIDE</details>",
        "<div style=opacity:0>INSIDE</div>",
        "<div style='margin-top:2000px;opacity:0'>INSIDE</div>",
        "<div style='transform:scaleY(0)'>INSIDE</div>",
        "<div inert style='position:fixed;inset:0 0 0 auto;width:200px;translate:100%'>INSIDE</div>",
        "<div style='position:fixed;inset:auto 0 0;transform:translateY(100%)'>INSIDE</div><div style=height:3000px>",
        "<div style='position:absolute;left:-9999px'>INSIDE</div>",
        "<body style=overflow-x:hidden><div style='position:absolute;left:100%;width:200px'>INSIDE</div>",
        "<div style='width:300px;overflow:hidden'><div style='display:grid;grid:auto/300px 300px'><b>One</b><div>INSIDE",
        "<div style='position:relative;height:0;overflow:hidden'><div style=position:absolute>INSIDE</div></div>",
        "<div style='transform-style:preserve-3d;transform:rotateY(180deg)'><div style=backface-visibility:hidden>INSIDE",
        "<div style='height:0;overflow:hidden'><iframe srcdoc='INSIDE'></iframe></div>",
    ];
    assert_eq!(misjudged(&pages, false), [""; 0]);
}

#[test]
fn what_a_person_can_scroll_to_or_point_at_is_visible() {
    let pages = [
        "<div style='margin:3000px 0 0 3000px;width:200px'>INSIDE</div>",
        "<div style='height:90px;overflow:hidden'><div style='height:90px;overflow:auto'><div style=padding-top:900px>INSIDE",
        "<div style='height:90px;overflow:auto;display:flex;flex-direction:column-reverse'><b style='flex:0 0 900px'></b>INSIDE",
        "<html dir=rtl><div style='margin-right:3000px;width:200px'>INSIDE</div>",
        "<div style='height:0;overflow:hidden'><div style=position:absolute>INSIDE</div></div>",
        "<div style='position:relative;height:0;overflow:hidden'><div style=position:fixed>INSIDE</div></div>",
        "<div style='height:0;overflow:hidden;scale:1'><dialog id=d>INSIDE</dialog></div><script>d.showModal()</script>",
        "<div style=height:0>INSIDE</div>",
        "<div style=display:contents>INSIDE</div>",
        "<div style='clip-path:inset(0 round 50%)'>INSIDE</div>",
        "<style>body { overflow: hidden }</style><div role=dialog>Hi</div><div style=margin-top:3000px>INSIDE</div>",
        "<style>.a { opacity: 0; &:is(:where(.row):hover *) { @media all { opacity: 1 } } }</style><div class=row><div class=a>INSIDE",
        "<div id=s style='margin-top:2000px;opacity:0'>INSIDE</div><script>new IntersectionObserver(() => {}).observe(s)</script>",
    ];
    assert_eq!(misjudged(&pages, true), [""; 0]);
}

#[test]
fn text_is_cut_where_its_box_ends_unless_an_ellipsis_says_that_there_is_more() {
    check(
        "<style>div { width: 5ch; font: 16px/20px monospace; overflow: hidden }</style>
         <div style=height:40px>one1 two2 three</div><div style=height:0>bare</div>
         <div style='white-space:nowrap;text-overflow:ellipsis'>a long title <b>indeed</b></div>
         <div style='display:-webkit-box;-webkit-box-orient:vertical;-webkit-line-clamp:1'>many lines of text</div>
         <div style='height:0;text-overflow:ellipsis'>closed</div>
         <div style=height:0><select><option>Unseen</select></div>",
        "see: one1 two2\n not_see: three\n not_see: bare\n see: a long title indeed\n see: many lines of text
         not_see: closed\n not_see: Unseen",
    );
}

#[test]
fn a_hidden_native_input_is_used_through_what_stands_for_it() {
    check(
        "<style>.sr { position: absolute; width: 1px; height: 1px; overflow: hidden; clip: rect(0,0,0,0) }</style>
         <label><input type=checkbox class=sr>Agree</label><input type=radio aria-label=Red style=opacity:0>
         <p><input type=file aria-label=Photo class=sr onchange='say(`got it`)'>Drop here</p>
         <button onclick='say(`shut`)'>×<span class=sr>Close</span></button>
         <div style='height:0;overflow:hidden'><label><input type=checkbox class=sr>Other</label></div>",
        "check: Agree\n check: Red\n upload: { into: Photo, name: a.txt, text: a }\n see: got it
         not_see: Close\n click: × Close\n see: shut\n expect: { that: { role: checkbox }, count: 1 }",
    );
}

#[test]
fn what_is_still_fading_in_is_not_absent() {
    check_failures(
        "<button onclick='note.style.opacity = 1'>Save</button><p id=note style='opacity:0;transition:opacity .2s .3s'>Error</p>",
        "not_see: Error\n click: Save",
        &[("not_see: Error", "Unmet: expected not to see \"Error\", but the page shows \"Error\"")],
    );
}
