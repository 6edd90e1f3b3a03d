/**
 * @file Textual LLVM IR, versions 14 to 23, with the PIR and Tapir parallel extensions.
 *
 * The grammar is flat: a statement is one node whose children are mostly tokens, because every
 * wrapper node costs parsing time. Linkages, flags, predicates, attributes and metadata fields are
 * plain words here. The analyser checks them against tables, where it can say what is wrong.
 */

// @ts-check

/** @param {RuleOrLiteral} rule */
const list1 = (rule) => seq(rule, repeat(seq(',', rule)));

/** @param {RuleOrLiteral} rule */
const list = (rule) => optional(list1(rule));

/**
 * One token that is any of some space-separated words.
 *
 * @param {string} words
 */
const anyOf = (words) => token(choice(...words.trim().split(/\s+/)));

const NAME = /[-a-zA-Z$._][-a-zA-Z$._0-9]*|\d+|"[^"]*"/;
const STRING = /"[^"]*"/;

/** The opcodes that share a shape. In a tree they are `opcode` nodes, like all others. */
const OPCODES = {
  _binary: `add sub mul udiv sdiv urem srem shl lshr ashr and or xor
            fadd fsub fmul fdiv frem icmp fcmp`,
  _cast: `trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp
          ptrtoint ptrtoaddr inttoptr bitcast addrspacecast`,
  _unary: 'fneg freeze resume',
  _ternary: 'select insertelement shufflevector',
  _pad: 'catchpad cleanuppad',
  _task_end: 'halt join',
  _tapir_end: 'reattach sync',
};

/**
 * The pieces that many rules share. They are spliced in, so they make no nodes.
 *
 * @param {GrammarSymbols<string>} $
 */
const pieces = ($) => ({
  /** @param {string} name an opcode, or a shape of `OPCODES` */
  op: (name) => alias(`_${name}` in OPCODES ? $[`_${name}`] : name, $.opcode),
  typed: seq($._type, $._value),
  target: seq('label', $.local_name),
  words: repeat($.word),
  attributes: repeat($._attribute),
  align: seq('align', $.integer),
  attachment: seq($.metadata_name, $._node),
  atomic: seq(optional($.sync_scope), $.ordering),
  indices: seq('{', list1($.integer), '}'),
});

/**
 * What follows an instruction's result, up to its attachments.
 *
 * @param {GrammarSymbols<string>} $
 */
function operations($) {
  const { op, typed, target, words, attributes, align, atomic } = pieces($);
  const aligned = repeat(seq(',', align));
  const unwind = seq('unwind', choice(seq('to', 'caller'), target));
  const within = seq('within', $._value);
  const call = seq(
    repeat(choice($._attribute, $.address_space)),
    $._result_type,
    $._value,
    $.arguments,
    attributes,
    optional(seq('[', list1($.bundle), ']')),
  );
  const labels = seq('[', list(target), ']');

  return choice(
    seq(op('binary'), words, typed, ',', $._value),
    seq(op('cast'), words, typed, 'to', $._type),
    seq(op('unary'), words, typed),
    seq(op('ternary'), words, typed, ',', typed, ',', typed),
    seq(op('extractelement'), typed, ',', typed),
    seq(op('extractvalue'), typed, repeat1(seq(',', $.integer))),
    seq(op('insertvalue'), typed, ',', typed, repeat1(seq(',', $.integer))),
    seq(op('getelementptr'), words, $._type, repeat1(seq(',', typed))),
    seq(
      op('alloca'),
      words,
      $._type,
      optional(seq(',', typed)),
      optional(seq(',', align)),
      optional(seq(',', $.address_space)),
    ),
    seq(op('load'), words, $._type, ',', typed, optional(atomic), aligned),
    seq(op('store'), words, typed, ',', typed, optional(atomic), aligned),
    seq(op('fence'), atomic),
    seq(op('cmpxchg'), words, typed, ',', typed, ',', typed, atomic, $.ordering, aligned),
    seq(op('atomicrmw'), words, typed, ',', typed, atomic, aligned),
    seq(op('phi'), words, $._type, list(seq('[', $._value, ',', $.local_name, ']'))),
    seq(op('va_arg'), typed, ',', $._type),
    seq(optional(choice('tail', 'musttail', 'notail')), op('call'), call),
    seq(op('invoke'), call, 'to', target, 'unwind', target),
    seq(op('callbr'), call, 'to', target, labels),
    seq(
      op('landingpad'),
      $._type,
      optional('cleanup'),
      repeat(seq(choice('catch', 'filter'), typed)),
    ),
    seq(op('pad'), within, '[', list($._argument), ']'),
    seq(op('catchswitch'), within, '[', list1(target), ']', unwind),
    seq(op('catchret'), 'from', $._value, 'to', target),
    seq(op('cleanupret'), 'from', $._value, unwind),
    seq(op('ret'), choice('void', typed)),
    seq(op('br'), choice(prec(1, target), seq(typed, ',', target, ',', target))),
    seq(op('switch'), typed, ',', target, '[', repeat(seq(typed, ',', target)), ']'),
    seq(op('indirectbr'), typed, ',', labels),
    op('unreachable'),
    seq(op('fork'), target, ',', optional('label'), $.local_name),
    seq(op('task_end'), target),
    seq(op('detach'), within, ',', target, ',', target, optional(seq('unwind', target))),
    seq(op('tapir_end'), within, ',', target),
  );
}

/**
 * A function's header, from after `define` or `declare` to before the body.
 *
 * @param {GrammarSymbols<string>} $
 */
function signature($) {
  const { typed, attributes } = pieces($);
  const clause = choice(
    $._attribute,
    $.address_space,
    $.comdat,
    seq(choice('section', 'partition', 'gc'), $.string),
    seq(choice('prefix', 'prologue', 'personality'), typed),
  );
  return seq(attributes, $._result_type, field('name', $.global_name), $.parameters, repeat(clause));
}

export default grammar({
  name: 'llvm',

  extras: ($) => [/\s/, $.comment],

  word: ($) => $.word,

  rules: {
    // The parts of a function may stand alone: loop dumps hold only blocks, and the analyser
    // parses the statements of a broken function one by one.
    module: ($) => repeat(choice($._item, $.block, $._statement)),

    _item: ($) =>
      choice(
        $.function_definition,
        $.function_declaration,
        $.global_variable,
        $.alias,
        $.type_definition,
        $.comdat_definition,
        $.attribute_group,
        $.metadata_definition,
        $.named_metadata,
        $.module_property,
        $.summary_entry,
      ),

    // The closing brace is optional, so that a missing one cannot swallow the next function.
    function_definition: ($) =>
      prec.right(seq($.function_header, repeat($._statement), repeat($.block), optional('}'))),

    function_header: ($) => seq('define', signature($), repeat(pieces($).attachment), '{'),

    function_declaration: ($) => seq('declare', repeat(pieces($).attachment), signature($)),

    parameters: ($) => seq('(', list(choice($.parameter, $.ellipsis)), ')'),

    parameter: ($) =>
      seq(choice($._type, 'metadata'), pieces($).attributes, optional($.local_name)),

    block: ($) => prec.right(seq($.label, repeat($._statement))),

    _statement: ($) => choice($.instruction, $.debug_record, $.use_list_order),

    instruction: ($) =>
      seq(
        optional(seq($.local_name, '=')),
        operations($),
        repeat(seq(',', pieces($).attachment)),
      ),

    arguments: ($) => seq('(', list(choice($._argument, $.ellipsis)), ')'),

    _argument: ($) =>
      choice(seq($._type, pieces($).attributes, $._value), seq('metadata', $._metadata)),

    bundle: ($) => seq($.string, '(', list($._argument), ')'),

    sync_scope: ($) => seq('syncscope', '(', $.string, ')'),

    debug_record: ($) => seq($.record_kind, '(', list1($._metadata), ')'),

    use_list_order: ($) =>
      seq(
        choice(
          seq('uselistorder', pieces($).typed),
          seq('uselistorder_bb', $.global_name, ',', $.local_name),
        ),
        ',',
        pieces($).indices,
      ),

    // Only the linkage says whether an initializer follows.
    global_variable: ($) => {
      const { align, attachment, attributes } = pieces($);
      const kind = seq(repeat($._qualifier), choice('global', 'constant'), $._type);
      const clause = choice(
        seq(choice('section', 'partition', 'code_model'), $.string),
        $.comdat,
        $.word,
        align,
        attachment,
      );
      return seq(
        field('name', $.global_name),
        '=',
        choice(seq(choice('external', 'extern_weak'), kind), seq(kind, $._value)),
        repeat(seq(',', clause)),
        attributes,
      );
    },

    alias: ($) =>
      seq(
        field('name', $.global_name),
        '=',
        optional(choice('external', 'extern_weak')),
        repeat($._qualifier),
        choice('alias', 'ifunc'),
        $._result_type,
        ',',
        choice(pieces($).typed, $.constant_expression),
        repeat(seq(',', choice(seq('partition', $.string), pieces($).attachment))),
      ),

    _qualifier: ($) => choice($.word, $.thread_local, $.address_space),

    thread_local: ($) => seq('thread_local', optional(seq('(', $.word, ')'))),

    comdat: ($) => seq('comdat', optional(seq('(', $.comdat_name, ')'))),

    comdat_definition: ($) => seq(field('name', $.comdat_name), '=', 'comdat', $.word),

    type_definition: ($) =>
      seq(field('name', $.local_name), '=', 'type', choice('opaque', $._result_type)),

    module_property: ($) =>
      choice(
        seq('source_filename', '=', $.string),
        seq('target', choice('datalayout', 'triple'), '=', $.string),
        seq('module', 'asm', optional($.asm_properties), repeat1($.string)),
      ),

    asm_properties: ($) => seq('(', list1(seq($.field_name, $.string)), ')'),

    // Attributes

    attribute_group: ($) =>
      seq('attributes', field('name', $.group_id), '=', '{', pieces($).attributes, '}'),

    _attribute: ($) => choice($.word, $.group_id, $.attribute, $.string_attribute),

    attribute: ($) =>
      choice(
        seq(choice($.word, 'align'), '(', list($._attribute_argument), ')'),
        seq(choice($.word, 'align'), '=', $.integer),
        seq(choice('align', 'cc'), $.integer),
      ),

    _attribute_argument: ($) =>
      choice(
        seq($._result_type, optional($.integer)),
        seq(optional($.field_name), choice(repeat1($.word), $.flags)),
        seq('(', $.integer, ',', $.integer, ')'),
        $.integer,
        $.string,
      ),

    string_attribute: ($) => seq($.string, optional(seq('=', $.string))),

    // Types

    _type: ($) =>
      choice(
        $.primitive_type,
        'ptr',
        'label',
        $.type_name,
        $.pointer_type,
        $.array_type,
        $.vector_type,
        $.struct_type,
        $.target_type,
      ),

    _result_type: ($) => choice($._type, 'void', 'metadata', $.function_type),

    pointer_type: ($) =>
      choice(
        prec(1, seq('ptr', $.address_space)),
        seq(choice($._type, $.function_type), optional($.address_space), '*'),
      ),

    address_space: ($) => seq('addrspace', '(', choice($.integer, $.string), ')'),

    array_type: ($) => seq('[', $.integer, 'x', $._type, ']'),

    vector_type: ($) => seq('<', optional(seq('vscale', 'x')), $.integer, 'x', $._type, '>'),

    struct_type: ($) => choice(seq('{', list($._type), '}'), seq('<', '{', list($._type), '}', '>')),

    function_type: ($) =>
      seq(choice($._type, 'void'), '(', list(choice($._type, 'metadata', $.ellipsis)), ')'),

    target_type: ($) =>
      seq('target', '(', $.string, repeat(seq(',', choice($._result_type, $.integer))), ')'),

    // Values

    _value: ($) =>
      choice(
        $.local_name,
        $.global_name,
        $.integer,
        $.float,
        $.literal,
        $.byte_string,
        $.aggregate,
        $.constant_expression,
        $.special_constant,
        $.inline_asm,
      ),

    aggregate: ($) => {
      const members = list(pieces($).typed);
      return choice(
        seq('[', members, ']'),
        seq('{', members, '}'),
        seq('<', members, '>'),
        seq('<', '{', members, '}', '>'),
      );
    },

    constant_expression: ($) => {
      const { op, typed, words } = pieces($);
      const others = ['binary', 'unary', 'ternary', 'extractelement', 'extractvalue', 'insertvalue'];
      return choice(
        seq(op('cast'), '(', typed, 'to', $._type, ')'),
        seq(
          op('getelementptr'),
          words,
          optional(seq('inrange', '(', $.integer, ',', $.integer, ')')),
          '(',
          $._type,
          repeat1(seq(',', optional('inrange'), typed)),
          ')',
        ),
        seq(choice(...others.map(op)), words, '(', list1(choice(typed, $.integer)), ')'),
      );
    },

    special_constant: ($) =>
      choice(
        seq('blockaddress', '(', $.global_name, ',', $.local_name, ')'),
        seq(choice('dso_local_equivalent', 'no_cfi'), $.global_name),
        seq(choice('splat', 'ptrauth'), '(', list1(pieces($).typed), ')'),
      ),

    inline_asm: ($) => seq('asm', pieces($).words, $.string, ',', $.string),

    // Metadata

    metadata_definition: ($) =>
      seq($.metadata_id, '=', optional('distinct'), choice($.metadata_tuple, $.metadata_node)),

    named_metadata: ($) => seq(field('name', $.metadata_name), '=', $.metadata_tuple),

    _node: ($) => choice($.metadata_id, $.metadata_tuple, $.metadata_node),

    _metadata: ($) =>
      choice($.metadata_id, $.metadata_tuple, $.metadata_node, $.metadata_string, pieces($).typed),

    metadata_tuple: ($) => seq('!', '{', list(choice($._metadata, $.literal)), '}'),

    metadata_node: ($) =>
      seq($.metadata_name, '(', list(seq(optional($.field_name), $._field_value)), ')'),

    _field_value: ($) =>
      choice($._metadata, $.literal, $.integer, $.string, $.word, $.flags, $.operand_list),

    flags: ($) => {
      const flag = choice($.word, $.integer);
      return seq(flag, repeat1(seq('|', flag)));
    },

    operand_list: ($) => prec(1, seq('{', list(choice($._metadata, $.literal)), '}')),

    // The ThinLTO summary

    summary_entry: ($) => seq(field('name', $.summary_id), '=', $.field_name, $._summary_value),

    _summary_value: ($) => choice($.summary_list, $.summary_id, $.integer, $.string, $.word),

    summary_list: ($) => {
      const offsets = seq('[', list($.integer), ']');
      const part = choice($._summary_value, $.field_name, offsets, ',');
      return seq('(', repeat(part), ')');
    },

    // Tokens

    ...Object.fromEntries(Object.entries(OPCODES).map(([name, words]) => [name, () => anyOf(words)])),

    primitive_type: () =>
      token(choice(/[ib]\d+/, ...'half bfloat float double x86_fp80 fp128 ppc_fp128 x86_mmx x86_amx token'.split(' '))),

    literal: () => anyOf('true false null none undef poison zeroinitializer'),

    ordering: () => anyOf('unordered monotonic acquire release acq_rel seq_cst'),

    integer: () => /-?\d+|[us]0x[0-9a-fA-F]+/,

    float: () =>
      token(
        choice(
          /[-+]?\d+\.\d*([eE][-+]?\d+)?/,
          /[-+]?0x[0-9a-fA-F]+\.[0-9a-fA-F]*[pP][-+]?\d+/,
          /(f0x|0x[KLMHR]?)[0-9a-fA-F]+/,
          /[-+](inf|qnan|s?nan\(0x[0-9a-fA-F]+\))/,
        ),
      ),

    string: () => STRING,

    byte_string: () => token(seq('c', /[ \t]*/, STRING)),

    local_name: () => token(seq('%', NAME)),

    type_name: () => token(seq('%', NAME)),

    global_name: () => token(seq('@', NAME)),

    label: () => token(seq(choice(/[-a-zA-Z$._0-9]+/, STRING), ':')),

    comdat_name: () => token(seq('$', NAME)),

    group_id: () => /#\d+/,

    record_kind: () => /#dbg_[a-z_]+/,

    summary_id: () => /\^\d+/,

    metadata_id: () => /![ \t]*\d+/,

    metadata_name: () => /![-a-zA-Z$._\\][-a-zA-Z$._0-9\\]*/,

    metadata_string: () => token(seq('!', /[ \t]*/, STRING)),

    field_name: () => /[a-zA-Z_][a-zA-Z0-9_]*[ \t]*:/,

    ellipsis: () => '...',

    word: () => /[a-zA-Z_][a-zA-Z0-9_]*/,

    comment: () => token(choice(/;[^\r\n]*/, /\/\*[^*]*\*+([^/*][^*]*\*+)*\//)),
  },
});
