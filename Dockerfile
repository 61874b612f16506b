# Untested: the project's CI has no container engine.
FROM rust:1.95-bookworm AS build
RUN rustup target add wasm32-wasip2
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home --home-dir /var/lib/helix helix
COPY --from=build /source/target/release/helix-wasm-host /usr/local/bin/
USER helix
ENV HELIX_DATA_DIR=/var/lib/helix
VOLUME /var/lib/helix
EXPOSE 4100 4200
ENTRYPOINT ["helix-wasm-host"]
CMD ["serve", "--config", "/etc/helix/helix.yaml"]
