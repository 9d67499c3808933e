// Answers every message with one text, streamed word by word. It prints a line once it listens.
const { createServer } = require("node:http");
const { setTimeout: sleep } = require("node:timers/promises");

const ANSWER = "A terminal shows text in a grid of cells. This answer comes from the mock.";
const usage = { input_tokens: 10, output_tokens: 20 };

async function answer(request, response) {
  let body = "";
  for await (const chunk of request) body += chunk;
  if (request.method !== "POST" || request.url.split("?")[0] !== "/v1/messages") {
    return response.writeHead(404).end();
  }
  const { model, stream } = JSON.parse(body);
  const message = { id: "msg_mock", type: "message", role: "assistant", model, content: [], usage };
  if (!stream) {
    const whole = { ...message, content: [{ type: "text", text: ANSWER }], stop_reason: "end_turn" };
    return response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(whole));
  }
  const send = (type, data) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  response.writeHead(200, { "content-type": "text/event-stream" });
  send("message_start", { message });
  send("content_block_start", { index: 0, content_block: { type: "text", text: "" } });
  for (const text of ANSWER.split(/(?= )/)) {
    await sleep(40);
    send("content_block_delta", { index: 0, delta: { type: "text_delta", text } });
  }
  send("content_block_stop", { index: 0 });
  send("message_delta", { delta: { stop_reason: "end_turn" }, usage });
  send("message_stop", {});
  response.end();
}

createServer((request, response) => answer(request, response).catch(() => response.destroy()))
  .listen(Number(process.argv[2]), "127.0.0.1", () => console.log("listening"));
