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
  - sep-2164-resource-not-found
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - completion-complete
  - input-required-result-non-tool-request
  - caching:sep-2549-prompts-list-caching-hints
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints

  # No sampling and no roots.
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-multiple-input-requests
  - input-required-result-capability-check

  # No forms of a tool's own: the only question is whether to run, asked once.
  # These want an answer under the key `user_name`, or two questions in a row.
  - input-required-result-basic-elicitation:sep-2322-elicitation-incomplete
  - input-required-result-ignore-extra-params:sep-2322-ignore-unexpected-params
  - input-required-result-multi-round

  # No tool demands a client capability. A client that can't ask gets a reply that says what to do.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
