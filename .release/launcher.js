#!/usr/bin/env node
"use strict";

// Runs the binary of whichever platform's package npm installed beside this one.

const { spawn } = require("node:child_process");
const { repository } = require("./package.json");

const platform = `${process.platform}-${process.arch}`;

function giveUp(cause) {
  console.error(`error: goesred has no binary that runs on ${platform}: ${cause}.
If optional dependencies were left out, install it again with them. Otherwise build one with Rust:
  cargo install --locked --git ${repository.url.replace(/^git\+/, "")}`);
  process.exit(2);
}

let binary;
try {
  binary = require.resolve(`goesred-${platform}/goesred${process.platform === "win32" ? ".exe" : ""}`);
} catch {
  giveUp(`the package goesred-${platform} is not installed`);
}

const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
child.on("error", (error) => giveUp(error.message));
child.on("exit", (status, signal) => {
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
  process.exitCode = status ?? 2;
});
