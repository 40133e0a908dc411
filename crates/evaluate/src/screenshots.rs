//! What the app looks like, for the design questions.

use vibeproof_browser::{AppUnderTest, BrowserError, StepError, Viewport};
use vibeproof_spec::Step;

use crate::model_checks::{AppDescription, digest};
use crate::{Mode, Screenshot};
use vibeproof_runner::text::excerpt;
use vibeproof_runner::{Launcher, SavedClock, app_result, with_groups};

const LOOK: &str = include_str!("../page/look.js");

pub(crate) struct FirstView {
    pub description: AppDescription,
    /// A digest of the first view's markup and styles.
    pub look: String,
}

/// The inner error says why the app shows nothing.
pub(crate) async fn first_view(launcher: &Launcher<'_>) -> Result<Result<FirstView, String>, BrowserError> {
    let view = async {
        let mut page = launcher.open().await?;
        page.settle().await?;
        page.health().await?;
        let (snapshot, desktop) = (page.snapshot().await?, page.screenshot().await?);
        if snapshot.is_blank() {
            return Err(StepError::Unmet("the page is blank".into()));
        }
        let home = with_groups(&mut page, snapshot.to_string()).await;
        let today = page.evaluate::<String>("new Date().toDateString()").await.ok().map(|date| excerpt(&date, 15));
        let timezone = page.evaluate::<String>("Intl.DateTimeFormat().resolvedOptions().timeZone").await;
        let clock = Some(SavedClock::new(page.now(), &timezone.unwrap_or_default()));
        let look = digest(page.evaluate::<String>(LOOK).await? + &home);
        page.finish().await?;
        let mut page = launcher.with(AppUnderTest { viewport: Viewport::PHONE, ..launcher.app.clone() }).open().await?;
        page.settle().await?;
        let screenshots = [("the app as it loads", desktop), ("the same on a phone", page.screenshot().await?)];
        let screenshots = screenshots.map(|(caption, png)| (caption.to_owned(), Screenshot(png.into()))).into();
        page.finish().await?;
        Ok(FirstView {
            description: AppDescription { mode: Mode::Web, home, views: Vec::new(), today, clock, screenshots },
            look,
        })
    };
    Ok(app_result(view.await)?.map_err(|error| error.to_string()))
}

/// The app after `steps`, at both widths, since a first view is often empty. An app that fails on the way gives none.
pub(crate) async fn in_use(launcher: &Launcher<'_>, steps: &[Step]) -> Result<Vec<(String, Screenshot)>, BrowserError> {
    let view = async {
        let mut page = launcher.open().await?;
        page.settle().await?;
        for step in steps {
            page.run(step).await?;
            page.settle().await?;
        }
        let desktop = page.screenshot().await?;
        let Viewport { width, height } = Viewport::PHONE;
        page.run(&Step::Viewport { width, height }).await?;
        page.settle().await?;
        let screenshots = [("the app in use", desktop), ("the same, narrowed to a phone", page.screenshot().await?)];
        page.finish().await?;
        Ok(screenshots.map(|(caption, png)| (caption.to_owned(), Screenshot(png.into()))).into())
    };
    Ok(app_result(view.await)?.unwrap_or_default())
}
