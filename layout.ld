/* Moves the code that a server on stdio seldom runs away from the code that it always runs.

   The kernel maps a program's code 64 KiB or more at a time, so scattered functions cost more memory
   and more page faults than the same functions side by side.

   Each function has a section named after its symbol, in which a module's length comes before its name.
   A pattern that matches too much or too little costs only memory. */

SECTIONS {
  /* The first pattern that matches wins. These are used everywhere, though their symbols may name a
     library below. */
  .text.always : {
    *(.text.*7raw_vec* .text.*5alloc3vec*3VechE* .text.*3any3Any* .text.*3any6TypeId* .text.*6Global*9Allocator*
      .text.*6atomic5fence* .text.*10task_local* .text.*11serve_inner* .text.*begin_short_backtrace*
      .text.*6gemini9variables* .text.*5tools6gemini5tools .text.*6Gemini*7Default*)
  }

  .text.seldom : {
    /* Other subcommands, and their libraries. */
    *(.text.*3cli4init* .text.*3cli5check* .text.*3cli5smoke* .text.*3cli7install* .text.*3cli3log*
      .text.*3cst* .text.*clap_complete* .text.*indicatif* .text.*pulldown_cmark* .text.*schemars*
      .text.*serde_saphyr* .text.*granit_parser* .text.*toml_*
      .text.*7console* .text.*13help_template* .text.*strip_ansi_escapes*
      .text.*quick_xml* .text.*quick_junit* .text.*12audit_reader*)

    /* HTTP and Gemini. */
    *(.text.*http* .text.*hyper* .text.*gemini* .text.*reqwest* .text.*rustls* .text.*webpki*
      .text.*4ring* .text.*3url* .text.*idna* .text.*6base64* .text.*sse_stream* .text.*ipnet*
      .text.*ring_core*)

    /* Walking a project's files. */
    *(.text.*6ignore* .text.*7globset* .text.*crossbeam*)

    /* Messages of MCP that this server never sends or takes. */
    *(.text.*SamplingMessage* .text.*CreateMessageRequest* .text.*CompleteRequestParams* .text.*FlatMapSerializer*)

    /* Arguments and their constraints. */
    *(.text.*brush_parser* .text.*jsonschema* .text.*referencing* .text.*fancy_regex* .text.*fluent_uri*
      .text.*data_encoding* .text.*ahash* .text.*peg_runtime* .text.*uuid_simd* .text.*email_address*
      .text.*parking_lot*)

    /* Questions, config errors and backtraces. */
    *(.text.*elicitation* .text.*annotate_snippets* .text.*gimli* .text.*addr2line* .text.*5Debug*
      .text.*ElicitRequest* .text.*4mrtr* .text.*rustc_demangle*)
  }
} INSERT AFTER .text;

/* These tables are read only in a panic. Behind the constants, they leave those within the file's first
   2 MiB, which the kernel may map as one page. */
SECTIONS {
  .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) }
} INSERT AFTER .eh_frame;
