package door

default allow := false

allow if {
	input.envelope.type == "command"
	input.envelope.payload.action == "unlock(front_door)"
	lease := input.state.lease
	lease.issuer == "root_agent"
	lease.grantee == input.envelope.sender_id
	"unlock(front_door)" in lease.scope
	lease.base_commit == input.state.current_commit
	input.state.presence_source in {"phone", "cam", "button"}
	age := input.now - input.state.presence_observed_at
	age >= 0
	age < 30
	not blocked
}

blocked if input.state.deny_mode in {"vacation", "lockdown"}
