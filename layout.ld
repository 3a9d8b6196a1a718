/* Moves the code that a server on stdio seldom runs away from the code that it always runs.

   The kernel maps a program's code 64 KiB or more at a time, so scattered functions cost more memory
   and more page faults than the same functions side by side.

   Each function has a section named after its symbol, in which a module's length comes before its name.
   A pattern that matches too much or too little costs only memory. */

SECTIONS {
  .text.seldom : {
    /* Other subcommands, and their libraries. */
    *(.text.*3cli4init* .text.*3cli5check* .text.*3cli5smoke* .text.*3cli7install* .text.*3cli3log*
      .text.*3cst* .text.*clap_complete* .text.*indicatif* .text.*pulldown_cmark* .text.*schemars*
      .text.*serde_saphyr* .text.*granit_parser* .text.*toml_*)

    /* HTTP and Gemini. */
    *(.text.*http* .text.*hyper* .text.*gemini* .text.*reqwest* .text.*rustls* .text.*webpki*
      .text.*4ring* .text.*3url* .text.*idna*)

    /* Arguments and their constraints. */
    *(.text.*brush_parser* .text.*jsonschema* .text.*referencing* .text.*fancy_regex* .text.*fluent_uri*
      .text.*data_encoding* .text.*ahash*)

    /* Questions, config errors and backtraces. */
    *(.text.*elicitation* .text.*annotate_snippets* .text.*gimli* .text.*addr2line* .text.*5Debug*)
  }
} INSERT AFTER .text;

/* These tables are read only in a panic. Behind the constants, they leave those within the file's first
   2 MiB, which the kernel may map as one page. */
SECTIONS {
  .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) }
} INSERT AFTER .eh_frame;
