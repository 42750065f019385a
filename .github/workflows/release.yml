# A tag such as v1.4.2 publishes the binaries and the base images.
#
# The images go to the repository that the variable IMAGE_REPOSITORY names, as HOST/PATH, with the secrets
# REGISTRY_USER and REGISTRY_PASSWORD.
name: Release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+']

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag is the crate's version
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: rustup toolchain install 1.95 --profile minimal && cargo +1.95 test --locked

  binaries:
    needs: test
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, flags: -C target-feature=+crt-static}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, flags: -C target-feature=+crt-static}
          - {runner: macos-15, target: aarch64-apple-darwin, flags: ''}
    runs-on: ${{ matrix.runner }}
    env:
      RUSTFLAGS: ${{ matrix.flags }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal && cargo +1.95 build --locked --release --target "$TARGET"
      - name: Pack the binary with its completions
        run: |
          mkdir -p pack/completions
          cp "target/$TARGET/release/deployer" LICENSE pack/
          for shell in bash fish zsh; do pack/deployer completions "$shell" > "pack/completions/deployer.$shell"; done
          tar -czf "deployer-$TARGET.tar.gz" -C pack deployer LICENSE completions
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: deployer-*.tar.gz

  images:
    needs: binaries
    runs-on: ubuntu-24.04
    env:
      REPOSITORY: ${{ vars.IMAGE_REPOSITORY }}
    steps:
      - uses: actions/checkout@v5
      - name: Log in
        env:
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: docker login "${REPOSITORY%%/*}" --username "$REGISTRY_USER" --password-stdin <<< "$REGISTRY_PASSWORD"
      - name: Build and push
        run: |
          for target in base onbuild onbuild-manifest; do
            image="$REPOSITORY/$target:${GITHUB_REF_NAME#v}"
            docker build --platform linux/amd64 --provenance=false --target "$target" --tag "$image" .
            docker push "$image"
          done

  release:
    needs: images
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Publish
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum deployer-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --generate-notes deployer-*.tar.gz SHA256SUMS
