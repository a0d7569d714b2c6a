#!/usr/bin/env bash
# Fetch classical Tibetan-Chinese parallel text, and Tibetan documents. README.md credits their authors.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/fetch-common.sh"

usage="usage: ${0##*/} OUT"
[[ ${1:-} != -h && ${1:-} != --help ]] || { echo "$usage"; exit; }
[[ $# -eq 1 && -n $1 ]] || die "$usage"
need fairseq_qe
begin "$1"
fetch_tree dharmamitra/mitra-parallel 301e922605d833da9bec8bebaf7fc99118b74840 "$work/mitra.tar.gz"
fetch_tree Esukhia/derge-kangyur a582cf471b7c85a101035071078032f106a8e536 "$work/kangyur.tar.gz"
unpack "$work/mitra"
unpack "$work/kangyur"
"$python" "$here/collect_tibetan.py" "$work/mitra" "$work/kangyur" "$stage"
finish
