const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const settings = workspace.getConfiguration("invar");
  client = new LanguageClient(
    "Invar",
    { command: settings.get("path"), args: ["lsp"] },
    {
      documentSelector: [{ language: "invar" }],
      initializationOptions: { timeout: settings.get("timeout") },
      synchronize: { fileEvents: workspace.createFileSystemWatcher("**/*.{spec,als}") },
    },
  );
  return client.start();
};

exports.deactivate = () => client?.stop();
