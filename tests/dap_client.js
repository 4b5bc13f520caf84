// Lets a Python test drive Microsoft's DebugClient: `node dap_client.js ADAPTER TRANSCRIPT`.
// Each line of standard input is a request. Each line of standard output is a response or an event, as the client has
// decoded it. TRANSCRIPT gets all the bytes that the adapter wrote.

const fs = require("node:fs");
const readline = require("node:readline");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const [adapter, transcript] = process.argv.slice(2);
const print = (message) => process.stdout.write(JSON.stringify(message) + "\n");

async function main() {
  const client = new DebugClient(adapter, "dap", "framescope", {});
  const emit = client.emit.bind(client);
  client.emit = (name, message) => {
    // A response reaches us through a promise. Waiting as long for an event keeps the two in order.
    Promise.resolve().then(() => print(message));
    return emit(name, message);
  };
  await client.start();
  client._adapterProcess.stdout.prependListener("data", (bytes) => fs.appendFileSync(transcript, bytes));
  client._adapterProcess.stderr.pipe(process.stderr);
  client._adapterProcess.on("close", (status) => setImmediate(() => process.exit(status ?? 1)));
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const { seq, command, arguments: args } = JSON.parse(line);
    const refused = (error) => print({ type: "response", request_seq: seq, success: false, message: error.message });
    client.send(command, args).then(print, refused);
  }
  client._adapterProcess.stdin.end();
}

main();
