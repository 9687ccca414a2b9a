# `scripts/check-install` runs these commands without a container, so keep to the instructions that it knows.

FROM docker.io/condaforge/miniforge3:25.3.1-0 AS build
WORKDIR /src
COPY . .
RUN ./x dist

FROM docker.io/library/debian:bookworm-slim
# The LLVM versions to offer, from Debian's packages.
ARG LLVM="22 19 16"
# LLVM's headers and g++ build the probes; g++ also brings the standard headers that users' C and C++ include.
RUN apt-get update \
 && for n in $LLVM; do echo "llvm-$n llvm-$n-dev clang-$n"; done \
    | DEBIAN_FRONTEND=noninteractive xargs apt-get install --yes --no-install-recommends g++ curl \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/target/dist/passtrail/passtrail /usr/local/bin/passtrail
ENV XDG_CACHE_HOME=/var/cache
# With the probes built, the image starts at once and its files can be read-only.
RUN passtrail toolchains --prepare \
 && chmod -R a+rX /var/cache/passtrail \
 && useradd --uid 10001 --home-dir /data passtrail \
 && install -d -o passtrail -g passtrail /data
USER 10001
ENV PASSTRAIL_LISTEN=0.0.0.0:8080
ENV PASSTRAIL_DATABASE=sqlite:///data/passtrail.db
# On a kernel without Landlock, a server that exited would be restarted in a loop.
ENV PASSTRAIL_WITHOUT_JAIL=explain
EXPOSE 8080
HEALTHCHECK --interval=10s CMD curl --fail --silent --show-error http://127.0.0.1:8080/healthz
ENTRYPOINT ["passtrail"]
CMD ["serve"]
