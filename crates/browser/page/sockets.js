// Connections that a server pushes messages through. The browser's offline mode leaves open ones connected.
import { onConstruct } from "./outside.js";
import { isHotReload, report } from "./effects.js";

/** @type {Set<WebSocket>} */
const openSockets = new Set();

export function watchSockets() {
  onConstruct("EventSource", () => report({ effect: "socket_opened" }));
  onConstruct("WebSocket", (/** @type {WebSocket} */ socket) => {
    socket.addEventListener("open", () => isHotReload(socket) || report({ effect: "socket_opened" }));
    openSockets.add(socket);
    for (const type of ["open", "message", "error", "close"])
      socket.addEventListener(type, (event) => {
        if (event.isTrusted && !openSockets.has(socket)) event.stopImmediatePropagation();
        if (type === "close") openSockets.delete(socket);
      });
  });
  // A dev server's client would reload the page on losing its connection.
  addEventListener("offline", () => [...openSockets].filter((socket) => !isHotReload(socket)).forEach(disconnect));
}

/**
 * Shows the app what a lost connection shows, and nothing that the real socket does afterwards.
 * @param {WebSocket} socket
 */
function disconnect(socket) {
  openSockets.delete(socket);
  socket.close();
  Object.defineProperty(socket, "readyState", { value: WebSocket.CLOSED });
  socket.dispatchEvent(new Event("error"));
  socket.dispatchEvent(new CloseEvent("close", { code: 1006, wasClean: false }));
}
