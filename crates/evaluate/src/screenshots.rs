//! What the app looks like, for the design questions.

use vibeproof_browser::{AppUnderTest, BrowserError, StepError, Viewport};
use vibeproof_spec::Step;

use crate::design::View;
use crate::model_checks::{AppDescription, digest};
use crate::{Mode, Screenshot};
use vibeproof_runner::text::excerpt;
use vibeproof_runner::{AppPage, Launcher, SavedClock, app_result, with_groups};

const LOOK: &str = include_str!("../page/look.js");
const SCROLL: &str = include_str!("../page/scroll.js");
/// A page is photographed at its end if it is longer than the first, in screens, and in its middle if longer than the second.
const LONG_PAGE: [f64; 2] = [1.05, 2.2];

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
        let mut screenshots = vec![View {
            caption: "the app as it loads".into(),
            steps: Vec::new(),
            screenshot: Screenshot(desktop.into()),
        }];
        screenshots.extend(down_the_page(&mut page, "the app as it loads, on a phone", &[phone_size()]).await?);
        page.finish().await?;
        Ok(FirstView {
            description: AppDescription { mode: Mode::Web, home, today, clock, screenshots, ..Default::default() },
            look,
        })
    };
    Ok(app_result(view.await)?.map_err(|error| error.to_string()))
}

/// The app in its `fullest` state at both widths, since a first view is often empty, and its `other` views on a phone,
/// where most faults show. A view on the way to which the app fails is left out.
pub(crate) async fn in_use(
    launcher: &Launcher<'_>,
    fullest: &[Step],
    other: &[Vec<Step>],
) -> Result<Vec<View>, BrowserError> {
    let mut views = Vec::new();
    if !fullest.is_empty() {
        views.extend(app_result(after(launcher, fullest, "the app in use", true).await)?.unwrap_or_default());
    }
    for (steps, number) in other.iter().zip(1..) {
        let caption = format!("other view {number}");
        views.extend(app_result(after(launcher, steps, &caption, false).await)?.unwrap_or_default());
    }
    Ok(views)
}

async fn after(
    launcher: &Launcher<'_>,
    steps: &[Step],
    caption: &str,
    with_desktop: bool,
) -> Result<Vec<View>, StepError> {
    let mut page = launcher.open().await?;
    page.settle().await?;
    for step in steps {
        page.run(step).await?;
        page.settle().await?;
    }
    let mut views = Vec::new();
    if with_desktop {
        views.push(photograph(&mut page, caption.into(), steps).await?);
    }
    page.run(&phone_size()).await?;
    let on_phone = [steps, &[phone_size()]].concat();
    views.extend(down_the_page(&mut page, &format!("{caption}, narrowed to a phone"), &on_phone).await?);
    page.finish().await?;
    Ok(views)
}

/// The top of the page, and of a long one the middle and the end. Only the end shows what a fixed bar covers for good.
async fn down_the_page(page: &mut AppPage, caption: &str, steps: &[Step]) -> Result<Vec<View>, StepError> {
    let screens = scroll(page, 0.0).await?;
    let mut views = vec![photograph(page, caption.into(), steps).await?];
    let [has_end, has_middle] = LONG_PAGE.map(|length| screens > length);
    for (is_wanted, share, place) in [(has_middle, 0.5, "halfway"), (has_end, 1.0, "to the end")] {
        if is_wanted {
            scroll(page, share).await?;
            views.push(photograph(page, format!("{caption}, scrolled {place}"), steps).await?);
        }
    }
    Ok(views)
}

async fn scroll(page: &mut AppPage, share: f64) -> Result<f64, StepError> {
    page.evaluate(&format!("({})({share})", SCROLL.trim_end().trim_end_matches(';'))).await
}

async fn photograph(page: &mut AppPage, caption: String, steps: &[Step]) -> Result<View, StepError> {
    // What fades in on a scroll or a resize would look unreadable halfway.
    page.settle().await?;
    Ok(View { caption, steps: steps.to_vec(), screenshot: Screenshot(page.screenshot().await?.into()) })
}

fn phone_size() -> Step {
    let Viewport { width, height } = Viewport::PHONE;
    Step::Viewport { width, height }
}
