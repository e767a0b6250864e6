permit (principal, action, resource)
when {
  context.envelope.type == "command" &&
  context.envelope.payload.action == "unlock(front_door)" &&
  context.state.lease.issuer == "root_agent" &&
  context.state.lease.grantee == context.envelope.sender_id &&
  context.state.lease.scope.contains("unlock(front_door)") &&
  context.state.lease.base_commit == context.state.current_commit &&
  ["phone", "cam", "button"].contains(context.state.presence_source) &&
  context.now >= context.state.presence_observed_at &&
  context.now - context.state.presence_observed_at < 30
}
unless { ["vacation", "lockdown"].contains(context.state.deny_mode) };
