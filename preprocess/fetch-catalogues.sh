#!/usr/bin/env bash
# Fetch translated interface strings from BSD-licensed Python packages. README.md credits their authors.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/fetch-common.sh"

usage="usage: ${0##*/} OUT"
[[ ${1:-} != -h && ${1:-} != --help ]] || { echo "$usage"; exit; }
[[ $# -eq 1 && -n $1 ]] || die "$usage"
need fairseq_qe
need polib
need pip
begin "$1"

jupyterlab_locales=(
    ar-sa ca-es cs-cz da-dk de-de el-gr es-es et-ee fi-fi fr-fr he-il hu-hu hy-am id-id it-it ja-jp
    ko-kr lt-lt nl-nl no-no pl-pl pt-br ro-ro ru-ru tr-tr uk-ua vi-vn zh-cn zh-tw
)

# fetch_wheels NAME REQUIREMENT...: unpack the wheels into $work/programs/NAME. Nothing is installed or run.
fetch_wheels() {
    local name=$1 wheel why
    shift
    echo "fetching $name" >&2
    why=$("$python" -m pip download --quiet --disable-pip-version-check --no-deps --only-binary :all: \
        --dest "$work/wheels/$name" "$@" 2>&1) || die "pip download: ${why##*$'\n'}"
    for wheel in "$work/wheels/$name"/*.whl; do
        "$python" -m zipfile --extract "$wheel" "$work/programs/$name" 2>/dev/null ||
            die "${wheel##*/}: cannot be unpacked; it is damaged, or the disk is full"
    done
}

packs=()
for locale in "${jupyterlab_locales[@]}"; do
    packs+=("jupyterlab-language-pack-$locale==4.5.post3")
done
fetch_wheels django Django==5.2.7
fetch_wheels wagtail wagtail==7.1.1
fetch_wheels jupyterlab "${packs[@]}"
fetch_wheels sphinx Sphinx==8.1.3
"$python" "$here/convert_catalogues.py" "$work/programs" "$stage"
finish
