// The syntax of a policy, for editors. It follows grammar/src/grammar.lalrpop, which is the real parser's.
// After a change, run `npm run generate` and commit src/.
//
// Tree-sitter reads a word as a keyword only where that keyword can stand, so `state.limit` needs no rule
// of its own. The two lists below are for the places where either a keyword or a name can stand.

/* global alias, choice, field, grammar, optional, prec, repeat, repeat1, seq */

/** The keywords that can start a value or a condition. Before a `:` or a `.`, each is a name. */
const VALUE_KEYWORDS = ["action", "all", "absent", "true", "false", "null"];

const ACTIVITY_VERBS = ["reads", "writes", "deletes", "fetches", "sends"];

/** The keywords that can start a binding. Before a `:`, each is the label of a short rule. */
const BINDING_KEYWORDS = ["script", "command", "http", "tool", "runs", ...ACTIVITY_VERBS];

/** One or more of `rule`, with commas between them. */
const several = (rule) => seq(rule, repeat(seq(",", rule)));

/** Any number of `rule` with commas between them, and perhaps one at the end. */
const commas = (rule) => optional(seq(several(rule), optional(",")));

/** Any of `keywords`, shown in the tree as a name. */
const asName = ($, keywords) => alias(choice(...keywords), $.name);

export default grammar({
  name: "skillguard",

  word: ($) => $.name,

  extras: ($) => [/[ \t\r\n\f\u00a0\ufeff]/, $.comment],

  // After `-> phase`, only the next word tells `on success` from an `on` that starts a statement.
  conflicts: ($) => [[$.target]],

  rules: {
    policy: ($) => repeat($._item),

    // Top-level items

    _item: ($) =>
      choice(
        $.skill,
        $.schema,
        $.import,
        $.constant,
        $.phases,
        $.hole,
        $.guard,
        $.contract,
        $.action,
        $.event,
        $.assertion,
        $.test,
        $.short_rule,
        $.lease,
        $.program,
      ),

    skill: ($) => seq("skill", field("name", $.string)),

    schema: ($) => seq("schema", field("subject", $.name), $._type_source),

    import: ($) => seq("import", field("file", $.string), optional(seq("except", several(field("label", $._key))))),

    constant: ($) => seq(choice("let", "param"), field("name", $.name), "=", field("value", $._expression)),

    phases: ($) => seq("phases", several(field("phase", $._word)), optional($.by)),

    hole: ($) =>
      seq("hole", field("name", $.name), ":", field("answers", $._expression), field("question", $.string)),

    guard: ($) => seq("guard", field("name", $.name), optional($.parameters), $.block),

    parameters: ($) => seq("(", commas($.name), ")"),

    contract: ($) => seq("contract", field("name", $.name), $.block),

    action: ($) => seq("action", field("name", $.string), repeat($.loop), $.block),

    loop: ($) => seq("for", field("variable", $.name), "in", field("values", $._expression)),

    event: ($) => seq("on", $.message_type, optional(field("task_states", choice($.string, $.list))), $.block),

    assertion: ($) => seq("assert", field("name", $.string), "{", repeat1($.never), "}"),

    never: ($) =>
      seq(
        "never",
        field("action", $.string),
        optional(seq(choice("after", "before"), field("other", $.string))),
        optional(seq("when", field("condition", $._condition))),
      ),

    test: ($) => seq("test", field("name", $.string), "{", repeat($._test_step), "}"),

    short_rule: ($) =>
      seq(
        choice("confirm", "replan", "deny"),
        optional(seq(field("label", choice($._key, asName($, BINDING_KEYWORDS))), ":")),
        $.binding,
        optional(seq("because", field("reason", $.string))),
      ),

    lease: ($) => seq("lease", $.path, "{", commas($.lease_part), "}"),

    lease_part: ($) => seq(field("key", $.name), ":", field("value", choice($.name, $.string))),

    program: ($) => seq("program", field("name", $.string), "else", $.verdict, optional($.except)),

    // What stands inside an `action`, `guard`, `contract` or `on` block

    block: ($) => seq("{", repeat($._entry), "}"),

    _entry: ($) =>
      choice(
        $.clause,
        $.confirm,
        $.limit,
        $.use,
        $.effects,
        $.privilege,
        $.args,
        $.on,
        $.transition,
        $.binding,
        $.waiver,
        $.lease,
        $.program,
      ),

    clause: ($) => seq(choice("require", "deny"), optional($._label), $._condition, optional($.else)),

    confirm: ($) => seq("confirm", optional($._label), field("reason", $.string)),

    limit: ($) =>
      seq(
        "limit",
        optional($._label),
        optional(seq(field("sum", $._expression), "<=")),
        field("cap", $._expression),
        "per",
        field("window", $._expression),
        optional($.by),
        optional($.else),
      ),

    use: ($) => seq("use", field("guard", $.name), optional($.arguments), optional($.else)),

    arguments: ($) => seq("(", commas($._expression), ")"),

    effects: ($) => seq("effect", several($.name)),

    privilege: ($) => seq("privilege", field("level", $.name), optional(field("reason", $.string))),

    args: ($) => seq("args", $._type_source),

    on: ($) => seq("on", several($.message_type)),

    transition: ($) => seq("from", several(field("phase", $._word)), optional($.target), optional($.else)),

    target: ($) => seq("->", field("phase", $._word), optional(prec.dynamic(1, seq("on", "success")))),

    binding: ($) =>
      seq(
        choice(
          seq("script", $.string, optional($.string)),
          seq(choice("command", "tool"), $.string),
          seq("http", field("method", $.name), $.string),
          seq(choice(...ACTIVITY_VERBS), several($.string)),
          seq("runs", "downloaded"),
        ),
        optional($.except),
      ),

    waiver: ($) => seq("waive", field("code", $._word), optional(field("reason", $.string))),

    except: ($) => seq("except", several($.string)),

    by: ($) => seq("by", $._expression),

    else: ($) => seq("else", $.verdict, optional(field("message", $.string))),

    verdict: ($) => choice("allow", "confirm", "replan", "deny", $.name),

    message_type: ($) => seq($.name, optional(seq(".", $.name))),

    _label: ($) => seq(field("label", $._key), ":"),

    // Conditions

    _condition: ($) => choice($.or, $.and, $.comparison, $.postfix, $.all, $.parenthesized),

    or: ($) => prec.left(1, seq($._condition, "or", $._condition)),

    and: ($) => prec.left(2, seq($._condition, "and", $._condition)),

    comparison: ($) =>
      seq(
        field("left", $._expression),
        choice(
          choice("==", "!=", "<", "<=", ">", ">=", "includes", "under", "fresher_than"),
          seq(optional("not"), choice("in", "like")),
        ),
        field("right", $._expression),
      ),

    postfix: ($) => seq($._expression, choice("in_future", "exists", "absent")),

    all: ($) => seq("all", field("variable", $.name), "in", field("list", $._expression), "{", $._condition, "}"),

    parenthesized: ($) => seq("(", $._condition, ")"),

    // Values

    _expression: ($) => choice($._scalar, $.duration, $.path, $.list, $.object, $.current_action, $.function_call),

    _scalar: ($) => choice($.null, $.boolean, $.number, $.string),

    null: () => "null",

    boolean: () => choice("true", "false"),

    current_action: () => "action",

    path: ($) =>
      seq(
        choice(field("root", $.name), seq(field("root", asName($, VALUE_KEYWORDS)), $.member)),
        repeat(choice($.member, $.index)),
      ),

    member: ($) => seq(".", $.name),

    index: ($) => seq("[", $._expression, "]"),

    list: ($) => seq("[", commas($._expression), "]"),

    object: ($) => seq("{", commas($.pair), "}"),

    pair: ($) => seq(field("key", $._key), ":", field("value", $._expression)),

    function_call: ($) => seq(field("function", $.name), "(", $._expression, ")"),

    // Types

    _type_source: ($) => choice($.string, $.object_type),

    _type: ($) => choice($._single_type, $.union_type),

    _single_type: ($) => choice(alias($.name, $.type_name), $._scalar, $.list_type, $.object_type),

    union_type: ($) => seq($._single_type, repeat1(seq("|", $._single_type))),

    list_type: ($) => seq("[", $._type, "]"),

    object_type: ($) => seq("{", commas($.type_field), optional(seq("...", optional(","))), "}"),

    type_field: ($) => seq(field("key", $._key), optional("?"), ":", field("type", $._type)),

    // The steps of a test

    _test_step: ($) => choice($.given, $.set, $.send, $.call, $.send_event, $.wait, $.expect),

    given: ($) => seq("given", $.string),

    set: ($) => seq("set", $.path, "=", choice(seq($._expression, optional(choice("ago", "ahead"))), "absent")),

    send: ($) => seq("send", $._expression, optional($.with), optional($.as)),

    call: ($) => seq("call", choice($.string, seq("tool", $.string, optional($.with))), optional($.as)),

    send_event: ($) => seq("event", $.message_type, optional(field("task_state", $.string)), optional($.as)),

    with: ($) => seq("with", $._expression),

    as: ($) => seq("as", $._expression),

    wait: ($) => seq("wait", $._expression),

    expect: ($) => seq("expect", $.verdict, optional(field("failed", $.list))),

    // Words and literals, spelled as in grammar/src/lexer.rs

    _key: ($) => choice($._word, $.string, asName($, VALUE_KEYWORDS)),

    _word: ($) => choice($.name, $.dashed_name),

    name: () => /[a-zA-Z_\u{a1}-\u{fefe}\u{ff00}-\u{10ffff}][a-zA-Z0-9_\u{a1}-\u{fefe}\u{ff00}-\u{10ffff}]*/u,

    dashed_name: () => /[a-zA-Z_][a-zA-Z0-9_]*(-[a-zA-Z0-9_]+)+/,

    string: () => /"([^"\\\r\n]|\\[^\r\n])*"/,

    number: () => /-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?/,

    duration: () => /[0-9]+(\.[0-9]+)?(ms|s|m|h|d)/,

    comment: () => /\/\/[^\r\n]*/,
  },
});
