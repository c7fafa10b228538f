import { execFile } from "node:child_process";

/** Give one event to `passdown hook`. Resolves to the text to inject, and to "" whatever goes wrong. */
function ask(event) {
  return new Promise((resolve) => {
    const options = { timeout: 10_000, windowsHide: true };
    const child = execFile(COMMAND[0], COMMAND.slice(1), options, (_, text) => resolve(text.trim()));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(event));
  }).catch(() => "");
}

/** The text among a message's parts, without what the host or a plugin added. */
function textOf(parts) {
  if (typeof parts === "string") return parts;
  const written = (parts ?? []).filter((part) => part.type === "text" && !part.synthetic);
  return written.map((part) => part.text).join("\n");
}
