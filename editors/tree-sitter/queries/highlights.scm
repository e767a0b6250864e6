; The captures have Helix's names. Where Neovim lacks one, it drops the last part until it knows the rest.
; If two patterns capture the same node, the later one wins in both.

(name) @variable

(comment) @comment
(string) @string
[(number) (duration)] @constant.numeric
(boolean) @constant.builtin.boolean
(null) @constant.builtin
(current_action) @variable.builtin

; Names

(path root: (name) @variable.builtin
  (#any-of? @variable.builtin "state" "envelope" "args" "hole"))
(schema subject: (name) @variable.builtin)

(member (name) @variable.other.member)
(_ key: [(name) (dashed_name)] @variable.other.member)
(parameters (name) @variable.parameter)

(guard name: (name) @function)
(contract name: (name) @function)
(use guard: (name) @function)
(function_call function: (name) @function.builtin)

(type_name) @type.builtin
(message_type (name) @type)

(_ label: [(name) (dashed_name)] @label)

(constant name: (name) @constant)
(_ phase: [(name) (dashed_name)] @constant)
(effects (name) @constant.builtin)
(privilege level: (name) @constant.builtin)
(binding method: (name) @constant.builtin)
(waiver code: [(name) (dashed_name)] @constant.builtin)

; Keywords

[
  "skill" "schema" "import" "let" "param" "phases" "hole" "guard" "contract" "test" "on" "for" "lease" "program"
  "require" "deny" "confirm" "replan" "allow" "limit" "use" "effect" "privilege" "args" "from" "waive"
  "else" "per" "by" "except" "because" "success"
  "script" "command" "http" "tool" "reads" "writes" "deletes" "fetches" "sends" "runs" "downloaded"
  "assert" "never" "after" "before" "when"
  "given" "set" "send" "call" "event" "wait" "expect" "with" "as" "ago" "ahead"
] @keyword

(action "action" @keyword)

; Such as `pass`, which is a name to the parser.
(verdict (name) @keyword)

[
  "and" "or" "not" "in" "all" "includes" "like" "under" "fresher_than" "in_future" "exists" "absent"
] @keyword.operator

; Marks

["==" "!=" "<" "<=" ">" ">=" "=" "->" "|" "?" "..."] @operator
["{" "}" "[" "]" "(" ")"] @punctuation.bracket
["," ":" "."] @punctuation.delimiter
