# Untested: the project's CI has no container engine.
#
# Mount the YAML at /etc/helix/helix.yaml, with triggers that listen on 0.0.0.0. Run with `--stop-timeout 30`,
# since Docker's 10 s would cut the host's drain short. The build has no npm, so the playground shows surfaces as JSON.
FROM rust:1.95-bookworm AS build
RUN rustup target add wasm32-wasip2
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --shell /usr/sbin/nologin --create-home --home-dir /var/lib/helix helix
COPY --from=build /source/target/release/helix-wasm-host /usr/local/bin/
# By number, which Kubernetes needs for `runAsNonRoot`.
USER 10001
ENV HELIX_DATA_DIR=/var/lib/helix
VOLUME /var/lib/helix
EXPOSE 4100 4200
ENTRYPOINT ["helix-wasm-host"]
CMD ["serve", "--config", "/etc/helix/helix.yaml"]
