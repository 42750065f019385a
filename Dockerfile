# The deployer's images. docs/images.md says how to use each target.

# Any image with Rust and a C compiler for x86_64-unknown-linux-gnu.
ARG BUILDER=rust:1.95
# What the deployer is put on. A vendor whose Dockerfile has RUN steps needs one with a shell.
ARG BASE=scratch

FROM $BUILDER AS build
# The Job has no use for `download`, which fetches the sandbox.
ARG FEATURES=
ARG PROFILE=release
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY .cargo .cargo
COPY helm helm
COPY deployer deployer
COPY verify verify
COPY src src
RUN RUSTFLAGS='-C target-feature=+crt-static' cargo install --locked --path . --root /out \
      --target x86_64-unknown-linux-gnu --profile "$PROFILE" --no-default-features --features "$FEATURES" \
    && ln -s deployer /out/bin/deploy.sh \
    && ln -s deployer /out/bin/deploy_with_tests.sh

FROM $BASE AS base
COPY --from=build /out/bin/ /bin/
# By number, so that `runAsNonRoot` can tell.
ARG RUN_AS=65532:65532
USER $RUN_AS
ENTRYPOINT ["/bin/deploy.sh"]

# For a vendor's Dockerfile that has only a FROM line, beside schema.yaml and chart/.
FROM base AS onbuild
ONBUILD USER 0
ONBUILD COPY chart /data/chart
ONBUILD COPY schema.yaml /data/schema.yaml
ONBUILD ARG REGISTRY
ONBUILD ARG TAG
ONBUILD RUN ["/bin/deployer", "finish-image"]
ONBUILD USER 65532:65532

# The same, beside schema.yaml and manifest/.
FROM base AS onbuild-manifest
ONBUILD USER 0
ONBUILD COPY manifest /data/manifest
ONBUILD COPY schema.yaml /data/schema.yaml
ONBUILD ARG REGISTRY
ONBUILD ARG TAG
ONBUILD RUN ["/bin/deployer", "finish-image"]
ONBUILD USER 65532:65532

# The sample app's deployer, with its tests.
FROM base AS sample
USER 0
COPY chart /data/chart
COPY schema.yaml /data/schema.yaml
COPY apptest/deployer /data-test
ARG REGISTRY
ARG TAG
RUN ["/bin/deployer", "finish-image"]
USER 65532:65532

# With no --target, the base is built.
FROM base
