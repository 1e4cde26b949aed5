#!/bin/sh
# Compares COUNT random kernels, from SEED up, in batches that rustc can hold. Other arguments go to `cargo test`.
set -eu

usage() {
    echo "usage: $0 SEED COUNT [--unchecked] [cargo test options], where SEED and COUNT are whole numbers" >&2
    exit 2
}

[ $# -ge 2 ] || usage
for number in "$1" "$2"; do
    case $number in '' | *[!0-9]* | 0?*) usage ;; esac
done
seed=$1 end=$(($1 + $2)) batch=250 status=0
shift 2
if [ "${1-}" = --unchecked ]; then
    shift
    profile=profile.dev.package.einkorn-random
    set -- --config "$profile.debug-assertions=false" --config "$profile.overflow-checks=false" "$@"
fi

cd "$(dirname "$0")"
while [ "$seed" -lt "$end" ]; do
    count=$((end - seed < batch ? end - seed : batch))
    echo "Seeds $seed to $((seed + count - 1))"
    RANDOM_SEED=$seed RANDOM_COUNT=$count cargo test --quiet --test random "$@" -- --nocapture || status=1
    seed=$((seed + count))
done
exit $status
