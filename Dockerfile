FROM rust:1.100-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /built

# Extend this image with the programs that your commands need.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 agent
COPY --from=build /built/bin/mcp-cli /usr/local/bin/
USER 1000
WORKDIR /project
ENTRYPOINT ["mcp-cli"]
