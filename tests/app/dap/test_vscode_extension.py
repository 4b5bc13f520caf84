"""The VS Code extension, run by Node.js with a stand-in for the editor's own module."""

import json
import os
import shutil
import subprocess
import sys

import msgspec
from dap_client import needs_node
from support import FRAMESCOPE, ROOT, make_venv

from framescope.app.dap.arguments import Attach, Launch

EXTENSION = ROOT / "editors" / "vscode"
STAND_IN = """
const [extension, folder, settings] = process.argv.slice(1);
const { chosen, active } = JSON.parse(settings);
const registered = {};
const environments = {
  getActiveEnvironmentPath: () => active,
  resolveEnvironment: async (fsPath) => ({ executable: { uri: { fsPath } } }),
};
const vscode = {
  debug: {
    registerDebugConfigurationProvider: (type, provider) => (registered.provider = provider),
    registerDebugAdapterDescriptorFactory: (type, factory) => (registered.factory = factory),
  },
  DebugAdapterExecutable: function (program, words) { this.command = [program, ...words]; },
  extensions: { getExtension: () => active && { activate: async () => ({ environments }) } },
  window: { showErrorMessage: (error) => console.log(JSON.stringify({ error })) },
  workspace: { getConfiguration: () => ({ get: () => chosen }) },
};
const Module = require("node:module");
const load = Module._load;
Module._load = (name, ...rest) => (name === "vscode" ? vscode : load(name, ...rest));
require(extension).activate({ subscriptions: [] });
const workspace = { uri: { fsPath: folder } };
const entry = registered.provider.resolveDebugConfiguration(workspace, {});
registered.provider.resolveDebugConfigurationWithSubstitutedVariables(workspace, entry).then((configuration) => {
  const adapter = configuration && registered.factory.createDebugAdapterDescriptor({ configuration });
  if (adapter) console.log(JSON.stringify({ ...configuration, ...adapter }));
});
"""


def test_the_extension_offers_each_option_of_the_adapter():
    (debugger,) = json.loads((EXTENSION / "package.json").read_text("utf-8"))["contributes"]["debuggers"]
    for request, arguments in (("launch", Launch), ("attach", Attach)):
        taken = {field.encode_name for field in msgspec.structs.fields(arguments)} - {"noDebug"}
        assert set(debugger["configurationAttributes"][request]["properties"]) == taken


@needs_node
def test_f5_finds_the_projects_interpreter_and_a_framescope(tmp_path):
    def press_f5(path="", **settings):
        command = [shutil.which("node"), "-e", STAND_IN, EXTENSION, tmp_path, json.dumps(settings)]
        return json.loads(subprocess.check_output(command, env={**os.environ, "PATH": path}))

    bare, _ = make_venv(tmp_path / ".venv")
    assert "framescope.path" in press_f5()["error"]
    for found in press_f5(os.path.dirname(FRAMESCOPE)), press_f5(chosen=FRAMESCOPE):
        assert (found["command"], found["python"]) == ([FRAMESCOPE, "dap"], str(bare))
        assert (found["request"], found["program"], found["cwd"]) == ("launch", "${file}", str(tmp_path))
    found = press_f5(active=sys.executable)
    assert found["command"] == [sys.executable, "-P", "-m", "framescope.app", "dap"]
    assert "python" not in found
