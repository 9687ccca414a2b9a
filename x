#!/usr/bin/env bash
# Sets up what is missing, through pixi, and then builds, runs or tests Passtrail. Needs no root.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
envs=$root/.pixi/envs
target=${CARGO_TARGET_DIR:-$root/target}

say() { echo "x: $*" >&2; }

stage() { say "[$((SECONDS / 60)) min $((SECONDS % 60)) s] $*"; }

find_pixi() {
  local own=${XDG_CACHE_HOME:-$HOME/.cache}/passtrail/pixi installer
  pixi=$(PATH=$PATH:$HOME/.pixi/bin:$own/bin command -v pixi) && return
  pixi=$own/bin/pixi
  for installer in micromamba mamba conda; do
    command -v $installer >/dev/null || continue
    say "installing pixi with $installer"
    $installer create --yes --prefix "$own" --override-channels --channel conda-forge pixi >&2 && return
  done
  say "installing pixi with its own installer"
  curl -fsSL https://pixi.sh/install.sh | PIXI_HOME=$own PIXI_NO_PATH_UPDATE=1 bash >&2
}

# A stamp marks each environment as whole, so a finished setup costs nothing.
install() {
  local name
  for name; do
    cmp -s "$root/pixi.toml" "$envs/$name/.installed" && continue
    find_pixi
    say "setting up the $name environment"
    "$pixi" install --manifest-path "$root/pixi.toml" --environment "$name" >&2 || return
    cp "$root/pixi.toml" "$envs/$name/.installed"
  done
}

compile=(cargo build --locked --manifest-path "$root/Cargo.toml" --package passtrail)
build() { "${compile[@]}" --release >&2; }

# An optimized build takes twice as long as a plain one. So until there is one, the plain one serves, and the other is
# made beside it for as long as the server runs.
first_run() {
  stage "1 of 3: fetching Rust and LLVM 22 into .pixi"
  install default
  stage "2 of 3: compiling the server and the page, which takes some minutes. The page compiles in silence, near the end"
  "${compile[@]}" >&2
  stage "3 of 3: starting. The first trace waits half a minute for LLVM's probe to compile"
  say "LLVM 19 and 16 and a faster build for the next ./x run follow in the background; see .pixi/background.log"
  (
    renice -n 19 $BASHPID || true
    install llvm19 llvm16 || true
    # A process group of its own, so that the compilers end with Cargo. The wait keeps the group's id from reuse.
    set -m
    ("${compile[@]}" --release || true; exec sleep infinity) </dev/null &
    set +m
    trap 'kill -- -$!' EXIT
    tail --pid=$$ --follow /dev/null
  ) &>"$root/.pixi/background.log" &
  exec "$target/debug/passtrail" serve "$@"
}

# Cargo looks for clippy and rustfmt in its own folder first, unless that is on the path already.
export PATH=$target/release:$envs/default/bin:$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=$envs/default/bin/x86_64-conda-linux-gnu-cc
export PASSTRAIL_TOOLCHAINS=$envs/default:$envs/llvm19:$envs/llvm16${PASSTRAIL_TOOLCHAINS:+:$PASSTRAIL_TOOLCHAINS}
# The tests expect just the three.
for stamp in "$root"/.pixi/added/*/.installed; do
  [ -e "$stamp" ] && [ "${1:-}" != test ] && PASSTRAIL_TOOLCHAINS+=:${stamp%/*}/.pixi/envs/default
done
export PASSTRAIL_CXX=${PASSTRAIL_CXX:-$envs/default/bin/g++}
export PASSTRAIL_TEST_TOOLS=$envs/test

command=${1:-help}
shift || true
case $command in
run)
  [ -x "$target/release/passtrail" ] || first_run "$@"
  install default
  (install llvm19 llvm16 &>"$root/.pixi/background.log" || say "LLVM 19 and 16 failed; see .pixi/background.log") &
  build
  exec passtrail serve "$@"
  ;;
build)
  install default llvm19 llvm16
  build
  passtrail toolchains --prepare >&2
  ;;
add)
  for llvm in "${@:-}"; do
    manifest=$("$root/scripts/llvm-manifest" "$llvm")
    folder=$root/.pixi/added/$llvm
    mkdir -p "$folder"
    echo "$manifest" >"$folder/pixi.toml"
    find_pixi
    say "setting up LLVM $llvm"
    "$pixi" install --manifest-path "$folder/pixi.toml" >&2
    touch "$folder/.installed"
  done
  ;;
exec)
  install default llvm19 llvm16
  [ -x "$target/release/passtrail" ] && export CARGO_TERM_QUIET=true
  build
  unset CARGO_TERM_QUIET
  passtrail toolchains --prepare >/dev/null
  exec "$@"
  ;;
test)
  install default llvm19 llvm16 test
  exec "$root/scripts/test" "$@"
  ;;
bench)
  install default test
  build
  cd "$root"
  PASSTRAIL_BINARY=$target/release/passtrail exec cargo run --locked --quiet --package passtrail-bench -- "$@"
  ;;
dist)
  install default
  exec "$root/scripts/dist" "$@"
  ;;
*)
  cat >&2 <<'USAGE'
usage: ./x run [FLAG…]    serve the page on 127.0.0.1:8080
       ./x test           check formatting and lints, and run every test
       ./x build          set up every LLVM and build the release binary
       ./x add N…         set up LLVM 17, 18, 20 or 21 as well
       ./x exec CMD…      run CMD with that binary and those toolchains
       ./x bench          run the benchmarks
       ./x dist           build a release archive
USAGE
  [ "$command" = help ] || exit 2
  ;;
esac
