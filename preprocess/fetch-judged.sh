#!/usr/bin/env bash
# Fetch WMT23's and WMT24's human judgements and DEMETR, for measuring only. README.md credits their authors.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/fetch-common.sh"

usage="usage: ${0##*/} OUT [TRAINING_SOURCES...]"
[[ ${1:-} != -h && ${1:-} != --help ]] || { echo "$usage"; exit; }
[[ $# -ge 1 && -n $1 ]] || die "$usage"
for file in "${@:2}"; do
    [[ -f $file ]] || die "$file: no such file"
done
need fairseq_qe
begin "$1"
shift

fetch_repository wmt-conference/ErrorSpanAnnotation e7f88b51a5d36dd5a9c9c1d80556f69637716cd4 "$work/wmt23"
fetch_repository wmt-conference/wmt24-news-systems bfa937ee53586aa173d68657b89b8642693f7b66 "$work/wmt24"
fetch_repository marzenakrp/demetr 9b31cfe92b2fee26d3d7532aea349af31a63f93e "$work/demetr"
"$python" "$here/convert_judged.py" "$work" "$stage" ${1:+--without} "$@"
finish
