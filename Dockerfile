FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --path . --root /out

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap ca-certificates git openssh-client tini tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 workboard \
    && install -d -o workboard -m 700 /data
COPY --from=build /out/bin/workboard /usr/local/bin/workboard
USER workboard
ENV WORKBOARD_DB=/data/board.db
VOLUME /data
# tini reaps the children that a stopped worker leaves behind.
ENTRYPOINT ["tini", "--", "workboard"]
CMD ["serve"]
