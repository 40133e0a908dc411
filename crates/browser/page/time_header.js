// Tells a check's own server the page's time, which moves within a step while timers send requests.
import { clockReading } from "./clock.js";
import { wrap } from "./outside.js";

export function addTimeHeader() {
  wrap(window, "fetch", (call, _, args) => {
    const [address, options] = args;
    if (options?.headers instanceof Headers && URL.parse(address, location.href)?.origin === location.origin) {
      args[1] = { ...options, headers: new Headers(options.headers) };
      args[1].headers.set("x-vibeproof-time", String(Math.round(clockReading())));
    }
    return call();
  });
}
