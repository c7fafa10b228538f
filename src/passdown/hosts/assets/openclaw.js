const OPERATOR_CHANNELS = [undefined, "webchat"];
const NOT_PRIVATE = /:(group|channel|subagent|acp|cron|hook):/;

/** Whether the owner is speaking and nobody else is listening. What cannot be shown to be so is not. */
function isPrivate({ sessionKey = "", channel, senderId, trigger = "user", inputProvenance }, config) {
  const byPerson = trigger === "user" && (inputProvenance?.kind ?? "external_user") === "external_user";
  if (!byPerson || NOT_PRIVATE.test(`:${sessionKey}`)) return false;
  if (OPERATOR_CHANNELS.includes(channel)) return true;
  const owners = (config.commands?.ownerAllowFrom ?? []).map(String);
  const isOwner = senderId && [senderId, `${channel}:${senderId}`].some((name) => owners.includes(name));
  // Where groups share the main session, their turns look like a direct chat's.
  const groupsShareMain = [config, ...(config.bindings ?? [])].some((it) => it.session?.groupScope === "main");
  const isDirect = sessionKey.includes(":direct:") || (/^agent:[^:]+:main(:|$)/.test(sessionKey) && !groupsShareMain);
  return Boolean(isOwner) && isDirect;
}

const privateRuns = new Set();

export default {
  id: "passdown",
  register(api) {
    const tell = (name, context, fields) => ask({ hook_event_name: name, session_id: context.sessionId, ...fields });

    api.on("before_prompt_build", async (event, context) => {
      if (!isPrivate(context, api.config)) return undefined;
      privateRuns.add(context.runId);
      // The text lasts for this turn only, so that others who share the session never see it.
      const start = await tell("SessionStart", context);
      const facts = await tell("UserPromptSubmit", context, { prompt: event.currentUserMessage ?? event.prompt });
      return { appendSystemContext: [start, facts].filter(Boolean).join("\n") };
    });

    api.on("before_tool_call", ({ toolName }, { runId }) => {
      if (!toolName.startsWith("passdown__")) return undefined;
      if (!runId || !privateRuns.has(runId)) {
        return { block: true, blockReason: "The owner's memory is open only in the owner's private conversations." };
      }
      if (!ERASING_TOOLS.includes(toolName.replace("passdown__", ""))) return undefined;
      const description = "The agent wants to erase memories. This cannot be undone.";
      return { requireApproval: { title: toolName, description, allowedDecisions: ["allow-once", "deny"] } };
    });

    api.on("agent_end", async ({ messages }, context) => {
      if (!privateRuns.delete(context.runId)) return;
      const answer = textOf(messages.findLast((message) => message.role === "assistant")?.content);
      if (answer) await tell("Stop", context, { last_assistant_message: answer });
    });
  },
};
