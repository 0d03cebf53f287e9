#!/usr/bin/env node
// Starts the binary that npm installed for this platform. Hooks and wrappers call that binary directly.
const { spawn } = require("node:child_process");

const { platform, arch } = process;
const name = `agent-trustcheck-${platform}-${arch}`;

function fail(problem) {
  console.error(`trustcheck: ${problem}`);
  // As for any check that could not be made.
  process.exit(2);
}

let binary;
try {
  binary = require.resolve(`${name}/bin/trustcheck${platform === "win32" ? ".exe" : ""}`);
} catch {
  fail(`the package ${name} is missing. Install again with optional dependencies, or build trustcheck from source.`);
}

const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`cannot start ${binary}: ${error.message}`));
// The terminal sends the first two to the child as well.
for (const signal of ["SIGINT", "SIGQUIT"]) process.on(signal, () => {});
for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
child.on("exit", (code, signal) => {
  process.exitCode = code ?? 2;
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
