//! A small world of packages, and the checks that every rule's cases go through.

use std::sync::{Arc, LazyLock};

use proptest::test_runner::{Config, RngSeed};

use crate::text::rows;
use crate::{Draft, Files, Lookup, Modules, parse, repair, syntax};

const PACKAGES: &str = "react default useState useEffect useRef Fragment lazy Activity
react-dom default createPortal
react-dom/client default createRoot
lucide-react Activity BarChart Calendar Circle Droplet GitBranch Home HomeIcon Image Link Map Settings Star Trash2 User
recharts Bar BarChart Tooltip XAxis
react-router-dom BrowserRouter HashRouter Link Navigate Route Routes createBrowserRouter useNavigate
@tanstack/react-query QueryClient QueryClientProvider useQuery
@radix-ui/react-tooltip Root TooltipProvider
tailwind-merge twMerge
sonner Toaster toast
date-fns addDays format max
canvas-confetti default
zustand create
three Scene
three/examples/jsm/controls/OrbitControls.js OrbitControls
clsx clsx default";

static KIT: LazyLock<Files> = LazyLock::new(|| {
    let kit = [
        ("components/ui/button.tsx", "export function Button() {}"),
        ("components/ui/calendar.tsx", "export function Calendar() {}"),
        ("components/ui/card.tsx", "export function Card() {}\nexport function CardTitle() {}"),
        ("components/ui/toaster.tsx", "export function Toaster() {}"),
        ("components/ui/tooltip.tsx", "export function Tooltip() {}"),
        ("hooks/use-toast.ts", "export function toast() {}\nexport function useToast() {}"),
        ("lib/utils.ts", "export function cn() {}"),
    ];
    Files::from_texts(kit).unwrap()
});

pub(crate) struct World;

impl Modules for World {
    fn lookup(&self, specifier: &str) -> Lookup {
        let names =
            rows(PACKAGES).find_map(|mut row| (row.next() == Some(specifier)).then(|| row.map(String::from).collect()));
        names.map_or(Lookup::Unknown, |names| Lookup::Exports(Arc::new(names)))
    }

    fn packages(&self) -> Vec<String> {
        rows(PACKAGES).filter_map(|mut row| row.next().map(String::from)).collect()
    }

    fn kit(&self) -> &Files {
        &KIT
    }
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Repairs the files, and checks that a second pass finds nothing more.
pub(crate) fn repaired(texts: &[(&str, &str)]) -> Draft {
    let draft = repair(Files::from_texts(texts.iter().copied()).unwrap(), &World);
    assert_eq!(repair(draft.files.clone(), &World).repairs, [], "{:?}", draft.files);
    draft
}

/// Checks that `rule` turns the first of the files into `after`, and that the app is then sound.
#[track_caller]
pub(crate) fn fixes_among(rule: &str, texts: &[(&str, &str)], after: &str) {
    let draft = repaired(texts);
    assert_eq!((draft.files.text(texts[0].0), &draft.diagnostics), (Some(after), &vec![]));
    assert!(draft.repairs.iter().any(|repair| repair.rule == rule), "{:?}", draft.repairs);
}

#[track_caller]
pub(crate) fn fixes(rule: &str, before: &str, after: &str) {
    fixes_among(rule, &[("App.tsx", before)], after);
}

#[track_caller]
pub(crate) fn leaves_among(texts: &[(&str, &str)]) {
    assert_eq!(repaired(texts), Draft::from(Files::from_texts(texts.iter().copied()).unwrap()));
}

/// Checks that sound code is neither changed nor diagnosed.
#[track_caller]
pub(crate) fn leaves(app: &str) {
    leaves_among(&[("App.tsx", app)]);
}

/// Checks that no rule guesses at the fault, and that it is diagnosed with `code`.
#[track_caller]
pub(crate) fn refuses(code: &str, app: &str) {
    let draft = repaired(&[("App.tsx", app)]);
    assert_eq!((draft.diagnostics.iter().map(|fault| &*fault.code).collect(), draft.repairs), (vec![code], vec![]));
}

fn mended(text: &str) -> syntax::Patched {
    let Err(parse::Unparsed::Errors(errors)) = parse::check("App.tsx", text) else { panic!("it parses: {text}") };
    syntax::mend("App.tsx", text, &errors[0])
}

/// Checks that the syntax rule `rule` alone turns `before` into `after`.
#[track_caller]
pub(crate) fn mends(rule: &str, before: &str, after: &str) {
    let mended = mended(before);
    assert_eq!((mended.text.as_str(), mended.parses), (after, true));
    assert!(mended.repairs.iter().all(|repair| repair.rule == rule), "{:?}", mended.repairs);
}

#[track_caller]
pub(crate) fn stays_broken(text: &str) {
    assert_eq!(mended(text).text, text);
}
