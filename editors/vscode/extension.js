// Adds the debug type `framescope` to VS Code. All the debugging is done by `framescope dap`.

const vscode = require("vscode");
const { environmentIn, findAdapter } = require("./programs");
const [DEFAULT_ENTRY] = require("./package.json").contributes.debuggers[0].initialConfigurations;

const NOT_FOUND =
  "Framescope was not found. Install it in the project's environment, or give its path in the setting framescope.path.";

/** Return the interpreter that the Python extension has chosen for FOLDER, or else that of an environment in it. */
async function projectInterpreter(folder) {
  try {
    const python = await vscode.extensions.getExtension("ms-python.python")?.activate();
    const chosen = python?.environments.getActiveEnvironmentPath(folder?.uri);
    const resolved = chosen && (await python.environments.resolveEnvironment(chosen));
    if (resolved?.executable.uri) {
      return resolved.executable.uri.fsPath;
    }
  } catch (error) {
    console.warn("The Python extension did not give an interpreter:", error);
  }
  return folder && environmentIn(folder.uri.fsPath);
}

const configurations = {
  /** With no launch.json, the configuration is empty. */
  resolveDebugConfiguration: (folder, configuration) =>
    configuration.request ? configuration : { ...configuration, ...DEFAULT_ENTRY },

  async resolveDebugConfigurationWithSubstitutedVariables(folder, configuration) {
    const python = configuration.python || (await projectInterpreter(folder));
    const adapter = await findAdapter(vscode.workspace.getConfiguration("framescope", folder?.uri).get("path"), python);
    if (!adapter) {
      vscode.window.showErrorMessage(NOT_FOUND);
      return undefined;
    }
    // A native game runs in Framescope's own interpreter, and refuses any other.
    const choice = adapter.isIn(python) ? {} : { python };
    return { cwd: folder?.uri.fsPath, ...choice, ...configuration, __adapter: adapter.command };
  },
};

const adapters = {
  createDebugAdapterDescriptor(session) {
    const [program, ...words] = session.configuration.__adapter;
    return new vscode.DebugAdapterExecutable(program, words, { cwd: session.workspaceFolder?.uri.fsPath });
  },
};

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugConfigurationProvider("framescope", configurations),
    vscode.debug.registerDebugAdapterDescriptorFactory("framescope", adapters),
  );
};
