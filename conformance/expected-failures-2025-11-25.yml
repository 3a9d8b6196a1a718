# Features that this server doesn't offer. The suite fails if anything else does, or if one of these passes.
server:
  # A reply is text only.
  - tools-call-image
  - tools-call-audio
  - tools-call-embedded-resource
  - tools-call-mixed-content

  # No resources, no prompts, and so no completion of their arguments.
  - resources-list
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - completion-complete

  # No logging over the protocol: diagnostics go to stderr.
  - logging-set-level
  - tools-call-with-logging

  # No sampling.
  - tools-call-sampling

  # No forms of a tool's own: the only question is whether to run.
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
