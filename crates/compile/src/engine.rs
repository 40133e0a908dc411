//! QuickJS, with bounds on work and memory. Code in it has no file, network, timer or process to reach for.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rquickjs::{
    CatchResultExt, CaughtError, Coerced, Context, Ctx, FromJs, Function, Module, Object, Promise, Runtime,
};
use vibeproof_packages::{BundleJob, Cache, digest};
use vibeproof_source::limits::STACK_BYTES;

const MEMORY_BYTES: usize = 512 << 20;
/// QuickJS calls the interrupt handler every 10,000 jumps and calls. Counting these gives the same verdict on a busy machine.
const CHECK_INS: u32 = 40_000;
/// For loops around slow built-ins, which rarely reach the interrupt handler.
const LONGEST_CALL: Duration = Duration::from_secs(90);
/// Most runs end before they have allocated this much, and so never pay for a collection.
const FIRST_COLLECTION_BYTES: usize = 64 << 20;
/// Bytecode suits only the QuickJS that wrote it. A test ties this to `Cargo.lock`.
const ENGINE_VERSION: &str = "0.15.0";
const MAIN: &str = "vibeproofMain";

const PRELUDE: &str = include_str!("../embedded/prelude.js");

/// What a script threw, or the bound that it met.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ScriptError(pub String);

/// A job that bundles `main` for the engine, with the scripts that it may import.
pub fn job(packages: &[&str], main: &str, scripts: &[(&str, &str)]) -> BundleJob {
    let main = format!("import './prelude.js';{main}");
    let mut job = BundleJob::module(packages, main, &["--format=esm", "--target=es2022", "--loader:.css=text"]);
    job.arguments.extend(node_externals());
    let shared = [("prelude.js", PRELUDE), ("commonjs.js", include_str!("../embedded/commonjs.js"))];
    job.inputs.extend(shared.iter().chain(scripts).map(|&(name, code)| (name.into(), code.into())));
    job
}

/// Arguments that leave Node's own modules to `commonjs.js`.
pub fn node_externals() -> impl Iterator<Item = String> {
    ["fs", "path", "url", "crypto", "os", "util", "node:*"].into_iter().map(|name| format!("--external:{name}"))
}

/// One module, loaded. Make and use it on a [`crate::worker`] thread.
pub struct ScriptEngine {
    context: Context,
    /// Interrupts left, and when the call began.
    allowance: Rc<Cell<(u32, Instant)>>,
    /// The engine may point into this, so it is dropped last.
    bytecode: Vec<u8>,
}

impl ScriptEngine {
    /// Runs a module. With a `cache`, it is parsed only the first time.
    pub fn load(code: &str, cache: Option<&Cache>) -> Result<Self, ScriptError> {
        let key = digest([code, ENGINE_VERSION, std::env::consts::ARCH]);
        let mut engine = Self::new().map_err(|error| ScriptError(error.to_string()))?;
        engine.bytecode = cache.and_then(|cache| read_bytecode(cache, &key)).unwrap_or_default();
        engine.bounded(|ctx| {
            ctx.eval::<(), _>(format!("{{{PRELUDE}}}"))?;
            let module = if engine.bytecode.is_empty() {
                let module = Module::declare(ctx.clone(), "main", code)?;
                if let Some(cache) = cache {
                    let options =
                        rquickjs::WriteOptions { strip_source: true, strip_debug: true, ..Default::default() };
                    let bytecode = module.write(options)?;
                    // Without it the next build is only slower.
                    let _ = cache.write("bytecode", &key, &[digest([&bytecode]).as_bytes(), &bytecode].concat());
                }
                module
            } else {
                // SAFETY: this version of QuickJS wrote these bytes, and their hash shows that they are whole.
                #[expect(unsafe_code, reason = "loading bytecode halves the start of Tailwind")]
                unsafe {
                    Module::load(ctx.clone(), &engine.bytecode)?
                }
            };
            let (module, done) = module.eval()?;
            done.finish::<()>()?;
            ctx.globals().set(MAIN, module.namespace()?)
        })?;
        Ok(engine)
    }

    fn new() -> rquickjs::Result<Self> {
        let runtime = Runtime::new()?;
        runtime.set_memory_limit(MEMORY_BYTES);
        runtime.set_max_stack_size(STACK_BYTES / 8);
        runtime.set_gc_threshold(FIRST_COLLECTION_BYTES);
        let allowance = Rc::new(Cell::new((CHECK_INS, Instant::now())));
        let left = Rc::clone(&allowance);
        runtime.set_interrupt_handler(Some(Box::new(move || {
            let (check_ins, began) = left.get();
            let check_ins = if began.elapsed() > LONGEST_CALL { 0 } else { check_ins.saturating_sub(1) };
            left.set((check_ins, began));
            check_ins == 0
        })));
        Ok(Self { context: Context::full(&runtime)?, allowance, bytecode: Vec::new() })
    }

    /// Calls an exported async function with a JSON argument. It must answer with a string.
    pub fn call(&self, function: &str, json: &str) -> Result<String, ScriptError> {
        self.bounded(|ctx| {
            let function: Function = ctx.globals().get::<_, Object>(MAIN)?.get(function)?;
            function.call::<_, Promise>((ctx.json_parse(json)?,))?.finish()
        })
    }

    /// The names of the properties of the module's default export.
    pub fn default_export_keys(&self) -> Result<Vec<String>, ScriptError> {
        self.bounded(|ctx| ctx.eval(format!("Object.keys({MAIN}.default)")))
    }

    fn bounded<T>(&self, work: impl FnOnce(&Ctx) -> rquickjs::Result<T>) -> Result<T, ScriptError> {
        self.allowance.set((CHECK_INS, Instant::now()));
        self.context.with(|ctx| {
            work(&ctx).catch(&ctx).map_err(|error| {
                ScriptError(match error {
                    _ if self.allowance.get().0 == 0 => "it ran for too long and was stopped".into(),
                    CaughtError::Exception(exception) => exception.message().unwrap_or_default(),
                    CaughtError::Value(value) if value.is_null() => "it ran out of memory".into(),
                    CaughtError::Value(value) => Coerced::from_js(&ctx, value).map(|text| text.0).unwrap_or_default(),
                    CaughtError::Error(rquickjs::Error::WouldBlock) => "it waits for something that never comes".into(),
                    CaughtError::Error(error) => error.to_string(),
                })
            })
        })
    }
}

fn read_bytecode(cache: &Cache, key: &str) -> Option<Vec<u8>> {
    let stored = cache.read("bytecode", key)?;
    let (hash, bytecode) = stored.split_at_checked(key.len())?;
    (digest([bytecode]).as_bytes() == hash).then(|| bytecode.to_vec())
}

#[cfg(test)]
mod tests {
    use vibeproof_packages::{PackageOptions, Packages, Registry};

    use super::*;

    async fn run(body: &str) -> Result<String, ScriptError> {
        let code = format!("export async function run() {{ {body} }}");
        crate::worker::run(move || ScriptEngine::load(&code, None)?.call("run", "null")).await.unwrap()
    }

    #[tokio::test]
    async fn endless_work_recursion_and_allocation_are_stopped() {
        let stopped = Err(ScriptError("it ran for too long and was stopped".into()));
        assert_eq!(run("for (;;) try { for (;;); } catch {}").await, stopped);
        assert!(run("const f = () => f() + 1; f()").await.unwrap_err().0.contains("stack"));
        assert!(run("new ArrayBuffer(1 << 30)").await.unwrap_err().0.contains("memory"));
        assert!(run("await new Promise(() => {})").await.unwrap_err().0.contains("never comes"));
    }

    #[tokio::test]
    async fn nothing_outside_can_be_reached() {
        let kinds = run("return [typeof fetch, typeof std, typeof os, typeof setTimeout].join()").await;
        assert_eq!(kinds.unwrap(), "undefined,undefined,undefined,undefined");
        assert!(run("await import('os'); return ''").await.is_err());
    }

    #[test]
    fn damaged_bytecode_is_replaced_and_never_loaded() {
        let folder = tempfile::tempdir().unwrap();
        let packages = Packages::new(PackageOptions { cache_dir: folder.path().into(), registry: Registry::at("") });
        let code = "export const run = async (n) => `${n + 1}`";
        let answer = || ScriptEngine::load(code, Some(packages.cache())).unwrap().call("run", "1").unwrap();
        assert_eq!([answer(), answer()], ["2", "2"]);
        let file = fs_err::read_dir(folder.path().join("bytecode")).unwrap().next().unwrap().unwrap().path();
        let whole = fs_err::read(&file).unwrap();
        fs_err::write(&file, &whole[..whole.len() - 9]).unwrap();
        assert_eq!(answer(), "2");
        assert_eq!(fs_err::read(&file).unwrap(), whole);
    }

    #[test]
    fn the_bytecode_key_follows_the_engine_version() {
        let lock = include_str!("../../../Cargo.lock").replace('\r', "");
        assert!(lock.contains(&format!("name = \"rquickjs-sys\"\nversion = \"{ENGINE_VERSION}\"")));
    }
}
