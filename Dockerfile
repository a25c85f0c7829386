FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /src
COPY . .
RUN make package

FROM debian:12-slim
COPY --from=build /src/build/weir_*.deb /tmp/
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates /tmp/weir_*.deb \
    && rm -rf /tmp/weir_*.deb /var/lib/apt/lists/* \
    && install -d -o weir -g weir /var/lib/weir
COPY packaging/container.yaml /etc/weir/weir.yaml
USER weir
VOLUME /var/lib/weir
EXPOSE 7480
ENTRYPOINT ["weir"]
CMD ["serve", "-c", "/etc/weir/weir.yaml"]
