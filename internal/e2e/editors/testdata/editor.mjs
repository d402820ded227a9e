// Arguments: the SDK's folder, the endpoint, and the cwd. TOKEN has the credential.
// It runs one turn, approves what is asked, and prints the session's id and all that it heard.
const [sdk, url, cwd] = process.argv.slice(2);
const acp = await import(`${sdk}/dist/v1/stable/acp.js`);
const { createWebSocketStream } = await import(`${sdk}/dist/transports/ws-stream.js`);

const heard = [];
const stream = createWebSocketStream(url, { protocols: ["acp.v1", `bearer.${process.env.TOKEN}`] });
await acp
  .client()
  .onNotification("session/update", ({ params: { update } }) => {
    heard.push(update.content?.text ?? `[${update.sessionUpdate}]`);
  })
  .onRequest("session/request_permission", ({ params }) => ({
    outcome: { outcome: "selected", optionId: params.options.find((o) => o.kind === "allow_once").optionId },
  }))
  .connectWith(stream, async (agent) => {
    await agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
    const { sessionId } = await agent.request("session/new", { cwd, mcpServers: [] });
    const text = "think: Hm.\nplan: A, B\nusage\nwrite: made.txt";
    const { stopReason } = await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
    console.log(sessionId, stopReason, heard.join(""));
  });
