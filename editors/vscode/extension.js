// Starts `dedalus-sm lsp`, and adds the command that checks the program in the active editor.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

async function start() {
  const settings = vscode.workspace.getConfiguration("dedalus");
  const server = {
    command: settings.get("path", "dedalus-sm"),
    args: ["lsp", ...settings.get("flags", /** @type {string[]} */ ([]))],
  };
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "dedalus" }));
  client = new LanguageClient("dedalus", "Dedalus", server, { documentSelector });
  await client.start();
}

async function stop() {
  if (client?.isRunning()) await client.dispose();
}

/** @param {vscode.OutputChannel} channel Gets the report. */
async function check(channel) {
  const [document, server] = [vscode.window.activeTextEditor?.document, client];
  if (!document || !server) return;
  const request = { command: "dedalus-sm.check", arguments: [document.uri.toString()] };
  const location = vscode.ProgressLocation.Notification;
  // An older report must not pass for that of a check which fails to end.
  channel.clear();
  /** @type {{ report: string }} */
  const { report } = await vscode.window.withProgress(
    { location, title: "Checking the program", cancellable: true },
    (_, token) => server.sendRequest("workspace/executeCommand", request, token),
  );
  channel.append(report);
  channel.show(true);
}

/** @param {vscode.ExtensionContext} context */
async function activate(context) {
  const channel = vscode.window.createOutputChannel("Dedalus report");
  context.subscriptions.push(
    channel,
    vscode.commands.registerCommand("dedalus.check", () => check(channel)),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("dedalus")) await stop().then(start);
    }),
  );
  await start();
}

module.exports = { activate, deactivate: stop };
