package tips

# It is given the key, since this build of regorus has no SHA-256. It only decides: it neither checks
# the memory nor writes the next one.

default allow := false

allow if {
	input.envelope.type == "command"
	input.envelope.payload.action == "tip"
	used(object.get(input.memory.keys, [input.state.key, "counters", "each"], [])) < 3
	used(input.memory.counters.total) < 5000
}

used(entries) := sum([to_number(entry[1]) | some entry in entries; entry[0] + 86400 > input.now])
