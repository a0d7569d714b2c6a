#!/usr/bin/env bash
# Fetch translations with MQM error spans: Google's news and talks, and Bio-MQM. README.md credits their authors.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/fetch-common.sh"

usage="usage: ${0##*/} OUT"
[[ ${1:-} != -h && ${1:-} != --help ]] || { echo "$usage"; exit; }
[[ $# -eq 1 && -n $1 ]] || die "$usage"
need fairseq_qe
begin "$1"
mkdir -- "$work/google"

google=(WMT-QE-Task/wmt-qe-2022-data dda0c256b3227a1939f532f101ede9f1b8951f37)
for pair in en-de zh-en; do
    for name in "$pair"-train-{2020,2021-news,2021-ted}; do
        fetch_file "${google[@]}" "train-dev_data/task1_word-level/train/${pair}_mqm/$name.tar.gz" \
            "$work/google/$name.tar.gz"
        unpack "$work/google/$name"
    done
done
fetch_repository amazon-science/bio-mqm-dataset b35bd758f378e578df1781d2ede5fdb099527696 "$work/bio"
"$python" "$here/convert_mqm.py" "$work" "$stage"
finish
