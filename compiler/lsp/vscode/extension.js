// @ts-check
// Starts `adpc lsp` when a policy is opened.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/**
 * @param {vscode.ExtensionContext} context
 * @returns {Promise<void>}
 */
async function activate(context) {
  /** @type {string} */
  const command = vscode.workspace.getConfiguration("adp").get("path", "adpc");
  // Imports and the project's file can change without being open.
  const fileEvents = vscode.workspace.createFileSystemWatcher("**/{*.adp,adp.toml}");
  context.subscriptions.push(fileEvents);
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "adp" }));
  const options = { documentSelector, synchronize: { fileEvents } };
  client = new LanguageClient("adp", "ADP", { command, args: ["lsp"] }, options);
  await client.start();
}

/** @returns {Promise<void>} */
async function deactivate() {
  if (client?.isRunning()) await client.stop();
}

module.exports = { activate, deactivate };
