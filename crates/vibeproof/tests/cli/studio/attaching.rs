//! Pictures and specs that are attached to a request in the studio.

use super::served::Served;
use super::visitor::Visitor;
use crate::tally::*;

/// A PNG that is too wide for models, and transparent but for one corner.
const PASTE_A_LARGE_PICTURE: &str = r#"(async () => {
  const canvas = new OffscreenCanvas(9000, 90);
  canvas.getContext("2d").fillRect(0, 0, 90, 90);
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([await canvas.convertToBlob()], "logo.png", { type: "image/png" }));
  return document.querySelector(".composer").dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
})()"#;

const WIDTH_AND_LAST_ALPHA: &str = r#"(async () => {
  const picture = await createImageBitmap(document.querySelector(".composer img"));
  const context = new OffscreenCanvas(picture.width, picture.height).getContext("2d");
  context.drawImage(picture, 0, 0);
  return [picture.width, context.getImageData(picture.width - 1, 0, 1, 1).data[3]];
})()"#;

#[tokio::test]
async fn a_large_picture_stays_transparent_and_goes_with_a_new_start() {
    let vendor =
        models([vibeproof_model::scripted::Answer::text("```tsx App.tsx\nexport default (\n```"), SOUND.reply()]).await;
    let product = product(&vendor);
    product.write("home/config.toml", "fixes = 0");
    let served = Served::quick(&product).await;
    let mut visitor = Visitor::at(&served.url("/")).await;
    // "# Café" in Windows-1252.
    visitor.does("- upload: { into: Spec, name: cafe.md, base64: IyBDYWbp }\n- see: cafe.md is not UTF-8").await;

    visitor.reads::<bool>(PASTE_A_LARGE_PICTURE).await;
    visitor.does("- see: logo.png").await;
    let [width, alpha] = visitor.reads::<[u32; 2]>(WIDTH_AND_LAST_ALPHA).await;
    assert!(width < 8000 && alpha == 0, "{width}, {alpha}");

    let steps = "- fill: { into: Describe an app, text: tools/tally }\n- click: Create\n- click: Start again\n- see: 'Count: 0'";
    visitor.does(steps).await;
    let prompts = requests(&vendor, Asked::Author);
    assert!(prompts.len() == 2 && prompts.iter().all(|prompt| prompt.mentions("image/webp")));
}
