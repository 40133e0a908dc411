//! The slow parts of a build, done on a guess while the app is still being written.
//!
//! Nearly every app imports names that no other has, and has a stylesheet of its own. A good guess leaves the bundle in
//! the cache and Tailwind running. A build takes only what fits it exactly, so a bad guess changes nothing but its time.

use vibeproof_source::{Files, is_script, mentioned_specifiers};

use crate::compiler::link;
use crate::error::BuildStop;
use crate::exports::Shape;
use crate::project::World;
use crate::styles::Reserve;
use crate::vendor::{self, Routing};
use crate::{BuildOptions, Compiler};

pub struct HeadStart {
    pub(crate) compiler: Compiler,
    pub(crate) tailwinds: Reserve,
}

impl HeadStart {
    /// Does what it can for an app like this one. Whatever fails here is met again by the build, which reports it.
    pub async fn on(&self, guess: &Files) {
        let _ = self.try_on(guess).await;
    }

    async fn try_on(&self, guess: &Files) -> Result<(), BuildStop> {
        let world = World::of_catalogue(self.compiler.catalogue().await?);
        let scripts = guess.texts().filter(|(path, _)| is_script(path));
        let specifiers = scripts.flat_map(|(_, text)| mentioned_specifiers(text)).map(|found| found.as_str().into());
        world.library.fetch(specifiers.collect()).await?;

        // It links only once the last file has begun, so nothing is bundled for half of an app.
        let (mut graph, page) = link(guess, &world, &BuildOptions::default()).await?;
        for (specifier, usage) in &mut graph.packages {
            // In a script of which only the imports are known, a type looks like a value.
            if let Some(Ok(Shape::Module(names))) = world.library.module(specifier).map(|it| it.map(|it| it.shape)) {
                usage.names.retain(|name| names.contains(name));
            }
        }
        let stylesheets = [page.stylesheets, graph.stylesheets].concat();
        let styling = self.tailwinds.start_on(&world, guess, &stylesheets, &graph.candidates);
        let (styled, bundled) =
            tokio::join!(styling, vendor::bundle(&world.library, &graph.packages, Routing::AsWritten));
        styled.and(bundled.map(drop))
    }
}
