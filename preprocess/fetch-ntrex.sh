#!/usr/bin/env bash
# Fetch NTREX's news lines in 65 languages. README.md credits its authors.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/fetch-common.sh"

usage="usage: ${0##*/} OUT"
[[ ${1:-} != -h && ${1:-} != --help ]] || { echo "$usage"; exit; }
[[ $# -eq 1 && -n $1 ]] || die "$usage"
need fairseq_qe
begin "$1"
mkdir -- "$work/NTREX-128"

languages=(
    afr amh arb ben bod bul cat ces cym dan deu ell est eus fas fil fin fra guj heb hin hrv hun ind isl
    ita jpn kan kat kaz khm kor lav lit mal mar mon msa mya nep nld nob pol por-BR por pus ron rus sin
    slk slv spa srp-Cyrl swa swe tam tel tha tur ukr urd vie zho-CN zho-TW
)
ntrex=(MicrosoftTranslator/NTREX 8561f6a622db9edad1217683e5c83daefd8bb2bf)
paths=(DOCUMENT_IDS.tsv NTREX-128/newstest2019-src.eng.txt)
for language in "${languages[@]}"; do
    paths+=("NTREX-128/newstest2019-ref.$language.txt")
done
for path in "${paths[@]}"; do
    fetch_file "${ntrex[@]}" "$path" "$work/$path"
done
"$python" "$here/convert_ntrex.py" "$work" "$stage"
finish
