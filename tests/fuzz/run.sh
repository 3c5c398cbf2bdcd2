#!/bin/sh
# Usage: run.sh BUILD TARGET LIBFUZZER_OPTION...
# Runs one target from its seeds and from BUILD/corpus, and shows its log only if it finds something.
set -eu
build=$1 target=$2
shift 2
corpus=${CORPUS:-$build/corpus}/$target log=$build/$target.log
mkdir -p "$corpus" "$build/found"
TMPDIR=$(mktemp -d)
export TMPDIR UBSAN_OPTIONS=print_stacktrace=1
trap 'rm -rf "$TMPDIR"' EXIT

if "$build/fuzz_$target" -max_len=4096 -timeout=60 -close_fd_mask=3 -print_final_stats=1 -dict=tests/fuzz/words.dict \
	-artifact_prefix="$build/found/$target-" "$@" "$corpus" "tests/fuzz/seeds/$target" 2>"$log"; then
	echo "fuzz_$target: $(sed -n 's/^stat::number_of_executed_units: *//p' "$log") inputs, nothing found"
else
	grep -v '^#[0-9]' "$log" | tail -n 100
	exit 1
fi
