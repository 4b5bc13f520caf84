// Finds the project's interpreter, and the command that starts the debug adapter.

const { execFile } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { promisify } = require("node:util");

const IS_WINDOWS = process.platform === "win32";
const INTERPRETERS = IS_WINDOWS ? ["Scripts/python.exe", "python.exe"] : ["bin/python"];
const PROGRAM = IS_WINDOWS ? "framescope.exe" : "framescope";
const TIMEOUT_MS = 20000;

/** Return the interpreter of the virtual environment in FOLDER, if it has one. */
function environmentIn(folder) {
  return [".venv", "venv"].flatMap((name) => INTERPRETERS.map((file) => path.join(folder, name, file))).find(fs.existsSync);
}

/** Return whether Framescope is installed for the interpreter PYTHON. */
function hasFramescope(python) {
  const asked = promisify(execFile)(python, ["-P", "-c", "import framescope.app"], { timeout: TIMEOUT_MS });
  return asked.then(() => true).catch(() => false);
}

/**
 * Return the adapter's `command`, and `isIn`, which says whether it runs in a given interpreter.
 * CHOSEN is the user's setting, and PYTHON the project's interpreter. Either may be missing.
 */
async function findAdapter(chosen, python) {
  if (!chosen && python && (await hasFramescope(python))) {
    return { command: [python, "-P", "-m", "framescope.app", "dap"], isIn: () => true };
  }
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  const program = (chosen ? [chosen] : folders.map((folder) => path.join(folder, PROGRAM))).find(fs.existsSync);
  const isIn = (other) => !other || path.dirname(other) === path.dirname(program);
  return program && { command: [program, "dap"], isIn };
}

module.exports = { environmentIn, findAdapter };
