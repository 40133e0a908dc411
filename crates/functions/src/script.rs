//! One call of a function, in an engine and on a thread of its own.

use std::sync::Arc;
use std::time::Instant;

use rquickjs::loader::{BuiltinLoader, BuiltinResolver};
use rquickjs::{CatchResultExt, CaughtError, Coerced, Context, FromJs, Function, Module, Promise, Runtime};
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use crate::host_calls::Host;
use crate::message::Message;
use crate::{FunctionCode, limits};

const RUNTIME: [(&str, &str); 4] = [
    ("main.js", include_str!("../runtime/main.js")),
    ("host.js", include_str!("../runtime/host.js")),
    ("http.js", include_str!("../runtime/http.js")),
    ("url.js", include_str!("../runtime/url.js")),
];
const TOO_LONG: &str = "it ran for too long and was stopped";

/// The error is what it threw, with its stack. `place` is held for as long as the thread runs.
pub async fn run(
    code: Arc<FunctionCode>,
    entry: String,
    input: String,
    host: Host,
    place: OwnedSemaphorePermit,
) -> Result<Message, String> {
    let ((send, answer), deadline) = (oneshot::channel(), host.deadline);
    let work = move || drop((send.send(call(&code, &entry, input, host)), place));
    let thread = std::thread::Builder::new().name("function".into()).stack_size(limits::STACK_BYTES * 4);
    thread.spawn(work).map_err(|error| error.to_string())?;
    let answer = tokio::time::timeout_at(deadline.into(), answer).await.map_err(|_| TOO_LONG)?;
    serde_json::from_str(&answer.map_err(|error| error.to_string())??).map_err(|error| error.to_string())
}

fn call(code: &FunctionCode, entry: &str, input: String, host: Host) -> Result<String, String> {
    let runtime = Runtime::new().map_err(|error| error.to_string())?;
    runtime.set_memory_limit(limits::MEMORY_BYTES);
    runtime.set_max_stack_size(limits::STACK_BYTES);
    let (mut steps, deadline) = (0, host.deadline);
    runtime.set_interrupt_handler(Some(Box::new(move || {
        steps += 1;
        steps > limits::WORK_STEPS || Instant::now() > deadline
    })));
    let (mut resolver, mut loader) = (BuiltinResolver::default(), BuiltinLoader::default());
    for (name, text) in code.modules.iter().map(|(name, text)| (&**name, &**text)).chain(RUNTIME) {
        resolver.add_module(name);
        loader.add_module(name, text);
    }
    runtime.set_loader(resolver, loader);
    Context::full(&runtime).map_err(|error| error.to_string())?.with(|ctx| {
        let answering = || {
            ctx.globals().set("vibeproofHost", Function::new(ctx.clone(), move |call: String| host.answer(&call))?)?;
            let main: rquickjs::Object = Module::import(&ctx, "main.js")?.finish()?;
            let answer: Promise = main.get::<_, Function>("answer")?.call((entry, ctx.json_parse(input)?))?;
            loop {
                match answer.finish::<String>() {
                    // Nothing else is left to do, so it is the next timer's turn.
                    Err(rquickjs::Error::WouldBlock) if main.get::<_, Function>("runNextTimer")?.call(())? => {}
                    finished => return finished,
                }
            }
        };
        answering().catch(&ctx).map_err(|error| match error {
            CaughtError::Exception(error) if error.message().as_deref() == Some("interrupted") => TOO_LONG.into(),
            CaughtError::Exception(error) => {
                format!("{}\n{}", error.message().unwrap_or_default(), error.stack().unwrap_or_default())
            }
            CaughtError::Value(value) if value.is_null() => "out of memory".into(),
            CaughtError::Value(value) => {
                let json = ctx.json_stringify(value.clone()).ok().flatten().and_then(|json| json.to_string().ok());
                json.unwrap_or_else(|| Coerced::from_js(&ctx, value).map(|text| text.0).unwrap_or_default())
            }
            CaughtError::Error(rquickjs::Error::WouldBlock) => "it waits for something that never comes".into(),
            CaughtError::Error(error) => error.to_string(),
        })
    })
}
