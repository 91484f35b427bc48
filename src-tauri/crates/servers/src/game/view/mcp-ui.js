// The mcp-ui side of the card. It follows card.js in one module.
onResize((height) => post({ type: "ui-size-change", payload: { height } }));
onMove(
  (toolName, params) =>
    new Promise((resolve, reject) => {
      const messageId = `move-${Math.random()}`;
      onMessage(({ type, payload, messageId: answered }) => {
        if (type !== "ui-message-response" || answered !== messageId) return;
        if (payload?.error) reject(payload.error);
        else resolve(payload?.response);
      });
      post({ type: "tool", messageId, payload: { toolName, params } });
    }),
);
